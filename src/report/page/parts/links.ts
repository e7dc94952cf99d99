import type { Point } from '../../data.js';

export const pointHash = ({ point }: Point): string => `#point-${point}`;
