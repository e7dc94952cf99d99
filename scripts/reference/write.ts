import { writeFileSync } from 'node:fs';
import { PAGE_NAMES, pageText } from './pages.js';

for (const name of PAGE_NAMES)
  writeFileSync(new URL(`../../docs/reference/${name}.md`, import.meta.url), pageText(name));
