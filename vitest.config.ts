import { defineConfig } from 'vitest/config';
import { COMPILED, compiledSource } from './scripts/compiled-source.js';

export default defineConfig({
  plugins: [compiledSource()],
  test: {
    server: { deps: { external: [COMPILED] } },
    // A test of the cache gives its commands a folder of their own.
    env: { SPILLWAY_CACHE_SIZE: '0' },
    maxWorkers: '100%',
    // The files of one worker share their modules, so that the engine is compiled once and stays fast.
    isolate: false,
    // Many tests start the command, which is slow on a busy machine.
    testTimeout: 60_000,
    tags: [
      {
        name: 'slow',
        description:
          'Goes through a corpus, or takes several seconds. `npm run test:slow` runs it, and `npm test` does not.',
        timeout: 300_000,
      },
    ],
    projects: [
      {
        extends: true,
        test: { name: 'node', include: ['test/**/*.test.ts'], exclude: ['test/browser/**', 'test/servers/**'] },
      },
      { extends: true, test: { name: 'servers', include: ['test/servers/*.test.ts'], hookTimeout: 120_000 } },
      {
        extends: true,
        test: {
          name: 'browser',
          include: ['test/browser/**/*.test.ts'],
          testTimeout: 120_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
  },
});
