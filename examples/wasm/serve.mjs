import { load } from "./zscore.mjs";

const zscore = await load();
console.log(zscore.infer({ row_id: 1, species: "Adelie", body_mass_g: 4000 }));
console.log(zscore.inferBatch([{ row_id: 2, species: "Gentoo", body_mass_g: null }]));
