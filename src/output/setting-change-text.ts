import type { SettingChange } from '../analysis/tune/setting-changes.js';

export function beforeText({ before, is_default: isDefault }: SettingChange): string {
  return before === null ? 'not set' : `${before}${isDefault ? ' (default)' : ''}`;
}
