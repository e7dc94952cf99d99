import type { PagePoint } from '../../data.js';

export const pointHash = ({ point }: Pick<PagePoint, 'point'>): string => `#point-${point}`;
