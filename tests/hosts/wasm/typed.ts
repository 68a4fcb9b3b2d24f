import { load, Trap, type RowIn } from "checked";

const row: RowIn = { n: 1, name: null, size: 2n, vector: Float32Array.of(1, 2) };
const answer = (await load({ arenaLimit: 1 << 20 })).infer(row);
export const long: bigint | null | undefined = answer?.long;
export const column: string | null = new Trap().column;
// @ts-expect-error: `n` is NOT NULL.
export const wrong: RowIn = { ...row, n: null };
