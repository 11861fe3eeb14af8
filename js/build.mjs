// Bundles each host, then wraps the sidebar as a prebuilt JupyterLab extension.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

// What esbuild bundles, and so what the builder's own list of licences misses.
const packages = ["preact", "@tanstack/virtual-core"].map((name) => {
  const read = (file) => readFileSync(`node_modules/${name}/${file}`, "utf8");
  const { version, license } = JSON.parse(read("package.json"));
  return { name, versionInfo: version, licenseId: license, extractedText: read("LICENSE") };
});

const common = {
  bundle: true,
  format: "esm",
  target: "es2022",
  loader: { ".css": "text" },
};

async function buildTests() {
  rmSync("build/tests", { recursive: true, force: true });
  await build({
    ...common,
    platform: "node",
    entryPoints: ["js/tests/*.test.ts"],
    outdir: "build/tests",
    outExtension: { ".js": ".mjs" },
  });
}

async function buildHosts() {
  // Every host that is a single file is served by the Python package.
  const served = readdirSync("js/hosts").filter((name) => name.endsWith(".ts"));
  await build({
    ...common,
    minify: true,
    banner: { js: packages.map((one) => `/*! ${one.name}\n${one.extractedText}*/`).join("\n") },
    entryPoints: served.map((name) => `js/hosts/${name}`),
    outdir: "src/arraylens/static",
  });
  await build({
    ...common,
    entryPoints: ["js/hosts/sidebar/index.ts"],
    outfile: "build/sidebar.js",
    external: ["@jupyterlab/*", "@lumino/*"],
  });
  const builder = "node_modules/@jupyter/builder/lib/build-labextension.js";
  const core = "node_modules/@jupyterlab/core-meta/core.package.json";
  execFileSync(process.execPath, [builder, "--core-package-file", core, "."], { stdio: "inherit" });
  writeFileSync(
    "build/labextension/static/third-party-licenses.json",
    JSON.stringify({ packages }),
  );
}

await (process.argv.includes("--tests") ? buildTests() : buildHosts());
