import * as z from 'zod';
import { acceptsSetting } from '../../conf/accepts-setting.js';
import { MANAGERS } from '../../conf/managers.js';
import { isPrintable } from '../../conf/quotable.js';
import { listOf, plainValue } from './read-schema.js';

const openSettingSchema = z
  .strictObject({
    key: z.string().describe('A Spark key, or `cluster.manager`.'),
    values: listOf(plainValue, 1).optional().describe('The values to try. Default: the bounds of usual values.'),
    assumed: plainValue.optional().describe('Its value meanwhile. Any other value settles it.'),
  })
  .refine(
    ({ key, values = [] }) =>
      key === 'cluster.manager'
        ? values.every((value) => MANAGERS.some((manager) => manager === value))
        : isPrintable(key) && values.every((value) => acceptsSetting(key, value)),
    { error: 'Name cluster.manager or a modelled setting other than Java options, with values that Spark accepts.' },
  );

export const unreadSchema = z.strictObject({
  subject: z.string().describe('What was not read.'),
  remedy: z.string().optional().describe('How to have it read.'),
  settings: listOf(openSettingSchema, 1).describe('The settings that it may decide.'),
});
