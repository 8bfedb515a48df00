// The three debug adapters, driven by the client that VS Code's own adapters are tested with. scripts/editor.sh runs this.

const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, describe, test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "opforge-dap-")));
after(() => fs.rmSync(folder, { recursive: true }));
const executable = (command) => path.resolve(process.env.OPFORGE_COMMANDS, command);

function file(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

class Editor extends DebugClient {
  output = "";

  constructor(context, [command, ...options]) {
    super("", "", "opforge");
    const adapter = spawn(executable(command), ["--dap", ...options], { stdio: ["pipe", "pipe", "inherit"] });
    this.status = new Promise((resolve) => adapter.on("exit", resolve));
    this.connect(adapter.stdout, adapter.stdin);
    this.on("output", ({ body }) => (this.output += body.output));
    context.after(() => adapter.kill());
  }

  async setBreakpoints(source, lines) {
    await this.setBreakpointsRequest({ source: { path: source }, breakpoints: lines.map((line) => ({ line })) });
  }

  async prepare(program, lines, options = {}) {
    await Promise.all([this.waitForEvent("initialized"), this.initializeRequest()]);
    await this.launchRequest({ program, ...options });
    await this.setBreakpoints(program, lines);
  }

  /** Sends a request, and gives the reason for the next stop with each call's name and line. */
  async stop(command) {
    const [{ body }] = await Promise.all([this.waitForEvent("stopped"), this.send(command, { threadId: 1 })]);
    this.frames = (await this.stackTraceRequest({ threadId: 1 })).body.stackFrames;
    return `${body.reason} ${this.frames.map(({ name, line }) => `${name}:${line}`).join(" ")}`;
  }

  async variables(variablesReference) {
    const { variables } = (await this.variablesRequest({ variablesReference })).body;
    return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
  }

  async scope(level, name) {
    const { scopes } = (await this.scopesRequest({ frameId: this.frames[level].id })).body;
    return this.variables(scopes.find((scope) => scope.name === name).variablesReference);
  }

  async evaluate(expression) {
    return (await this.evaluateRequest({ expression, frameId: this.frames[0].id })).body;
  }

  async end(command) {
    const events = ["exited", "terminated"].map((event) => this.waitForEvent(event));
    const [exited] = await Promise.all([...events, this.send(command, { threadId: 1 })]);
    await this.disconnectRequest();
    assert.equal(await this.status, 0);
    return exited.body.exitCode;
  }
}

// Each language has the same programs, line for line.
const languages = [
  {
    commands: ["tiered", "direct", "jit", "switch", "template"].map((engine) => ["opforge-lua", "--engine", engine]),
    main: "main chunk",
    extension: "lua",
    sum: `local function square(n)
  local result = n * n
  return result
end
local total = 0
for i = 1, 3 do
  total = total + square(i)
  if i > 5 then
    print("never")
  end
end
print(total)`,
    endless: `local function spin(n)
  while true do
    n = n + 1
  end
end
print("begun") spin(0)`,
    heavy: `local function work(n)
  while n > 0 do n = n - 1 end
end
work(200000000)
print("done")`,
    failing: `print("before")\nerror("on purpose")`,
  },
  {
    commands: ["tiered", "direct", "jit", "token", "inline"].map((engine) => ["lox", "--engine", engine]),
    main: "<script>",
    extension: "lox",
    sum: `fun square(n) {
  var result = n * n;
  return result;
}
{ var total = 0;
for (var i = 1; i <= 3; i = i + 1) {
  total = total + square(i);
  if (i > 5) {
    print "never";
  }
}
print total; }`,
    endless: `fun spin(n) {
  while (true) {
    n = n + 1;
  }
}
print "begun"; spin(0);`,
    heavy: `fun work(n) {
  while (n > 0) n = n - 1;
}
work(200000000);
print "done";`,
    failing: `print "before";\nprint 1 + nil;`,
  },
  {
    commands: [["tutorial"]],
    main: "main",
    extension: "mini",
    sum: `(fn square (n)
  (set result (* n n))
  (+ result 0))

(fn main () (set total 0) (set i 0)
(while (< (set i (+ i 1)) 4)
  (set total (+ total (square i)))
  (if (< 5 i)
    (print "never")
    0))

(print total))`,
    endless: `(fn spin (n)
  (while 1
    (set n (+ n 1))))


(fn main () (print "begun") (spin 0))`,
    heavy: `(fn work (n)
  (while (< 0 n) (set n (- n 1))))
(fn main ()
(work 200000000)
(print "done"))`,
    failing: `(fn main () (print "before")\n(/ 1 0))`,
  },
];

for (const { commands, main, extension, ...texts } of languages) {
  const program = (name) => file(`${name}.${extension}`, texts[name]);
  for (const command of commands) {
    describe(command.join(" "), () => {
      test("breakpoints, steps, frames and variables", async (context) => {
        const editor = new Editor(context, command);
        await editor.prepare(program("sum"), [7, 9]);
        assert.equal(await editor.stop("configurationDone"), `breakpoint ${main}:7`);
        assert.equal(editor.frames[0].source.path, program("sum"));
        assert.equal(await editor.stop("next"), `step ${main}:8`);
        assert.equal(await editor.stop("continue"), `breakpoint ${main}:7`);
        const entered = await editor.stop("stepIn");
        assert.equal(entered, `step square:2 ${main}:7`);
        assert.equal(await editor.stop("next"), `step square:3 ${main}:7`);
        const [inner, outer] = [await editor.scope(0, "Locals"), await editor.scope(1, "Locals")];
        assert.deepEqual([inner.n, inner.result, outer.i, outer.total], ["2", "4", "2", "1"]);
        assert.equal((await editor.evaluate("result")).result, "4");
        await assert.rejects(editor.evaluate("absent"), /no variable/);
        assert.equal(await editor.stop("stepOut"), `step ${main}:7`);
        await editor.setBreakpoints(program("sum"), [9, 12]);
        assert.equal(await editor.stop("continue"), `breakpoint ${main}:12`);
        assert.deepEqual([await editor.end("continue"), editor.output], [0, "14\n"]);
      });

      test("a hot loop pauses, and takes a new breakpoint", async (context) => {
        const editor = new Editor(context, command);
        await editor.prepare(program("endless"), []);
        await Promise.all([editor.waitForEvent("output"), editor.configurationDoneRequest()]);
        const warm = () => new Promise((resolve) => setTimeout(resolve, 100));
        await warm();
        await assert.rejects(editor.stackTraceRequest({ threadId: 1 }), /has not stopped/);
        assert.match(await editor.stop("pause"), /^pause spin:[23] .*:6$/);
        const count = Number((await editor.scope(0, "Locals")).n);
        await editor.continueRequest({ threadId: 1 });
        await warm();
        await Promise.all([editor.waitForEvent("stopped"), editor.setBreakpoints(program("endless"), [3])]);
        assert.match(await editor.stop("continue"), /^breakpoint spin:3/);
        assert.ok(count > 0 && Number((await editor.scope(0, "Locals")).n) > count);
        await editor.disconnectRequest();
        assert.equal(await editor.status, 0);
      });
    });
  }

  describe(extension, () => {
    // One instruction at a time, it would take minutes.
    test("a call that is stepped over stays in its engine", async (context) => {
      const editor = new Editor(context, commands[0]);
      await editor.prepare(program("heavy"), [4]);
      assert.equal(await editor.stop("configurationDone"), `breakpoint ${main}:4`);
      assert.equal(await editor.stop("next"), `step ${main}:5`);
    });

    test("an error is shown, and sets the status", async (context) => {
      const editor = new Editor(context, commands[0]);
      await editor.prepare(program("failing"), [], { stopOnEntry: true });
      assert.equal(await editor.stop("configurationDone"), `entry ${main}:1`);
      assert.notEqual(await editor.end("continue"), 0);
      assert.match(editor.output, /^before\n.*(on purpose|Operands must be|division by zero)/);
    });

    test("with noDebug, nothing stops it", async (context) => {
      const editor = new Editor(context, commands[0]);
      await editor.prepare(program("sum"), [7], { noDebug: true });
      assert.deepEqual([await editor.end("configurationDone"), editor.output], [0, "14\n"]);
    });

    test("bad requests are refused", async (context) => {
      const editor = new Editor(context, commands[0]);
      await editor.initializeRequest();
      await assert.rejects(editor.launchRequest({}), /`program` must name a file/);
      await assert.rejects(editor.launchRequest({ program: path.join(folder, "absent") }), /absent/);
      await assert.rejects(editor.send("setBreakpoints", { source: 1 }), /invalid type/);
      await assert.rejects(editor.send("restart"), /not supported/);
      await editor.launchRequest({ program: program("sum"), stopOnEntry: true });
      await editor.stop("configurationDone");
      await assert.rejects(editor.scopesRequest({ frameId: 0 }), /no such frame/);
      await assert.rejects(editor.variablesRequest({ variablesReference: 99 }), /no such variable/);
      for (const input of ["hello\n", "Content-Length: 99999999999\r\n\r\n", "Content-Length: 2\r\n\r\n{]"]) {
        const { status, stderr } = spawnSync(executable(commands[0][0]), ["--dap"], { input });
        assert.deepEqual([status, /^error: not a request/.test(stderr)], [2, true]);
      }
    });
  });
}

test("Lua: modules, coroutines, tables, arguments and streams", async (context) => {
  const module = file("module.lua", `local step = 10\nreturn function(list)\n  coroutine.yield(#list + step)\n  return 0\nend`);
  const program = file(
    "uses.lua",
    `local next_value = coroutine.wrap(require "module")
local list = { "é", { x = 1.5 }, name = true }
print(next_value(list), ..., io.read())
io.stderr:write("warned\\n")`,
  );
  const editor = new Editor(context, ["opforge-lua"]);
  await editor.prepare(program, [], { args: ["first"], cwd: folder });
  await editor.setBreakpoints(module, [3]);
  assert.match(await editor.stop("configurationDone"), /^breakpoint [^:]*:3 (.* )?main chunk:3$/);
  assert.deepEqual(await editor.scope(0, "Upvalues"), { step: "10" });
  assert.ok("next_value" in (await editor.scope(editor.frames.length - 1, "Locals")));
  const list = await editor.variables((await editor.evaluate("list")).variablesReference);
  assert.deepEqual([list["[1]"], list.name], ['"é"', "true"]);
  assert.equal((await editor.evaluate("list.[2].x")).result, "1.5");
  assert.equal(await editor.stop("next"), "step main chunk:3");
  assert.deepEqual([await editor.end("continue"), editor.output], [0, "12\tfirst\tnil\nwarned\n"]);
});

test("Lox: objects, captures, and a breakpoint on an empty line", async (context) => {
  const program = file(
    "objects.lox",
    `var title = "a long enough start for a rope, which is not copied" + " when it is joined";
fun make(count) {
  class Point {
    move(by) {
      this.x = by; this.y = count = count + 1;

      return this;
    }
  }
  return Point();
}
make(4).move(2);`,
  );
  const editor = new Editor(context, ["lox"]);
  await editor.prepare(program, [6]);
  const [moved, stop] = await Promise.all([editor.waitForEvent("breakpoint"), editor.stop("configurationDone")]);
  assert.deepEqual([moved.body.breakpoint.line, stop], [7, "breakpoint move:7 <script>:12"]);
  assert.deepEqual(await editor.scope(0, "Locals"), { this: "Point instance", by: "2" });
  assert.deepEqual(await editor.variables((await editor.evaluate("this")).variablesReference), { x: "2", y: "5" });
  assert.deepEqual(await editor.scope(0, "Closure"), { count: "5" });
  assert.match((await editor.scope(0, "Globals")).title, /^"a long .* joined"$/);
});
