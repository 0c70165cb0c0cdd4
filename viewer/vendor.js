// Regenerates vendor/ from the versions in package-lock.json: `npm ci && node vendor.js`.
// The bundles are committed, so that building the crate needs no Node.

import { copyFile, readFile, readdir, writeFile } from "node:fs/promises";
import { build } from "esbuild";

process.chdir(import.meta.dirname);

/** The names that src/ imports from three.js. The rest of the library is left out. */
async function usedOfThree() {
  const files = await readdir("src");
  const sources = await Promise.all(files.map((file) => readFile(`src/${file}`, "utf8")));
  const lists = [...sources.join("").matchAll(/import \{([^}]*)\} from "three";/g)];
  const names = lists.flatMap((list) => list[1].match(/\w+/g) ?? []);
  return [...new Set(names)].sort();
}

/**
 * @param {string} name
 * @param {string} contents
 */
function bundle(name, contents) {
  return build({
    stdin: { contents, resolveDir: "." },
    outfile: `vendor/${name}.min.js`,
    bundle: true,
    minify: true,
    format: "esm",
    legalComments: "none",
  });
}

/** @param {string} name */
async function licence(name) {
  const { version } = JSON.parse(await readFile(`node_modules/${name}/package.json`, "utf8"));
  return `${name} ${version}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`;
}

// The controls share one bundle with the library, so that both use one copy of its classes.
await bundle(
  "three",
  `export { ${await usedOfThree()} } from "three";
   export { OrbitControls } from "three/addons/controls/OrbitControls.js";`,
);
await bundle("uplot", `export { default } from "uplot";`);
await copyFile("node_modules/uplot/dist/uPlot.min.css", "vendor/uplot.min.css");
await writeFile("vendor/LICENSES.txt", `${await licence("three")}\n${await licence("uplot")}`);
