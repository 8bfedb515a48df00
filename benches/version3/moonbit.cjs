// usage: node moonbit.cjs COMPILER SOURCE OUTPUT
// Compiles one file of MoonBit to WebAssembly with structs, and exports its `checksum` as `main`.
const fs = require("fs");
const [compiler, source, output] = process.argv.slice(2);
const moonc = require(compiler);

// The compiler's package has no standard library, so the program stands in for that.
const pkg = "moonbitlang/core/builtin";
const shared = { target: "wasm-gc", pkgSources: [`${pkg}:/`], noOpt: false };
const built = moonc.buildPackage({
  ...shared,
  pkg,
  mbtFiles: [["main.mbt", fs.readFileSync(source, "utf8")]],
  miFiles: [],
  indirectImportMiFiles: [],
  stdMiFiles: [],
  isMain: false,
  errorFormat: "human",
  enableValueTracing: false,
});
if (!built.core) throw new Error(built.diagnostics.join("\n"));
const linked = moonc.linkCore({
  ...shared,
  coreFiles: [built.core],
  main: pkg,
  exportedFunctions: ["checksum:main"],
  outputFormat: "wasm",
  testMode: false,
  debug: false,
  sourceMap: false,
  sources: {},
  stopOnMain: false,
});
fs.writeFileSync(output, linked.result);
