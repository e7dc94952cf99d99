import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These need Chromium, and have a script of their own.
    exclude: ['test/browser/**'],
    // Many tests start the command, which is slow on a busy machine.
    testTimeout: 60_000,
  },
});
