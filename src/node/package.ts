import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const require = createRequire(import.meta.url);

/** Found through the package's own name, which works from src/ and from dist/. */
export const PACKAGE_FOLDER: string = dirname(require.resolve('spillway/package.json'));
export const VERSION: string = require('spillway/package.json').version;
