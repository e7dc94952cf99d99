export const JOIN_TYPES = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'cross'] as const;
export type JoinType = (typeof JOIN_TYPES)[number];
