import type { PagePoint } from '../../data.js';

export const pointHash = ({ point }: PagePoint): string => `#point-${point}`;
