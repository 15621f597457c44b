// Sizes in a GPU's memory that no generation has changed.

export const SECTOR_BYTES = 32;
export const LINE_BYTES = 128;
export const SECTORS_PER_LINE = LINE_BYTES / SECTOR_BYTES;
/** What one thread moves in a vector access. */
export const WIDEST_BYTES = 16;
export const POINTER_BYTES = 8;
