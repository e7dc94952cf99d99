import { MACHINE_CORES, UNREAD_BOUNDS } from '../../src/calibration/unread.js';
import { AIRFLOW_OPERATORS } from '../../src/definitions/python/airflow.js';
import { code, codeList, type Slots, table } from './markdown.js';

export function definitions(): Slots {
  const bounds = Object.entries(UNREAD_BOUNDS).map(([key, values = []]) => [code(key), values.join(', ')]);
  return {
    airflowOperators: codeList(Object.keys(AIRFLOW_OPERATORS)),
    machineCores: MACHINE_CORES,
    unreadBounds: table(['Key', 'Values'], bounds),
  };
}
