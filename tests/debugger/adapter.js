// Drives `wavekiln debug --dap` with the protocol's own test client: node adapter.js WAVEKILN PROGRAM SOURCE
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const [wavekiln, program, source] = process.argv.slice(2);
const lines = fs.readFileSync(source, "utf8").split("\n");
const lineOf = (marker) => lines.findIndex((line) => line.endsWith(`// ${marker}`)) + 1;

async function main() {
  // The client gives its adapter one argument, so a script adds the rest.
  const script = path.join(path.dirname(program), "adapter.sh");
  fs.writeFileSync(script, 'exec "$ADAPTER" debug --dap\n');
  const client = new DebugClient("sh", script, "wavekiln", { env: { ...process.env, ADAPTER: wavekiln } });
  client.defaultTimeout = 120000;
  let printed = "";
  client.on("output", ({ body }) => (printed += body.category === "stdout" ? body.output : ""));
  await client.start();

  let threadId;
  const stops = async (request, reason, marker) => {
    const [{ body }] = await Promise.all([client.waitForEvent("stopped"), request()]);
    assert.equal(body.reason, reason);
    threadId = body.threadId;
    const frames = (await client.stackTraceRequest({ threadId })).body.stackFrames;
    assert.deepEqual([frames[0].source.path, frames[0].line], [source, lineOf(marker)]);
    return frames;
  };
  const children = async ({ variablesReference }) => {
    const { variables } = (await client.variablesRequest({ variablesReference })).body;
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  };
  const evaluate = async (expression, frame, context = "watch") =>
    (await client.evaluateRequest({ expression, frameId: frame.id, context })).body.result;
  const breakAt = (breakpoints) => client.setBreakpointsRequest({ source: { path: source }, breakpoints });

  const [, initialised] = await Promise.all([client.waitForEvent("initialized"), client.initializeRequest()]);
  assert.ok(initialised.body.supportsStepBack);
  await assert.rejects(client.launchRequest({ program: `${program}.missing` }), /there is no file/);
  await client.launchRequest({ program, device: "emu:gfx942" });
  const set = await breakAt([{ line: lineOf("calls"), condition: "index == 200" }, { line: 1, condition: "1 +" }]);
  assert.deepEqual(set.body.breakpoints.map((one) => one.verified), [true, false]);

  let frames = await stops(() => client.configurationDoneRequest(), "breakpoint", "calls");
  const { threads } = (await client.threadsRequest()).body;
  assert.equal(threads.find((thread) => thread.id === threadId).name, "workgroup (1, 0, 0), wave 1");
  const { scopes } = (await client.scopesRequest({ frameId: frames[0].id })).body;
  const locals = await children(scopes[0]);
  assert.equal(locals.own.value, "72");
  assert.equal((await children(locals.point)).x.value, "18");
  assert.equal((await children(scopes[1])).offset.value, "10");
  assert.match((await children(scopes[2])).exec.value, /^18446744073709551615$/);
  await assert.rejects(evaluate("missing", frames[0]), /no variable 'missing'/);

  frames = await stops(() => client.stepInRequest({ threadId }), "step", "in_square");
  assert.deepEqual(frames.map((frame) => frame.name), ["square", "work"]);
  assert.equal(await evaluate("own", frames[1]), "72");
  frames = await stops(() => client.nextRequest({ threadId }), "step", "square_returns");
  assert.equal(await evaluate("product", frames[0]), "40000");
  await stops(() => client.stepBackRequest({ threadId }), "step", "in_square");
  await stops(() => client.stepOutRequest({ threadId }), "step", "calls");
  frames = await stops(() => client.reverseContinueRequest({ threadId }), "breakpoint", "calls");

  await breakAt([]);
  const { dataId } = (await client.dataBreakpointInfoRequest({ name: "out[200]", frameId: frames[0].id })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
  const [{ body }] = await Promise.all([client.waitForEvent("stopped"), client.continueRequest({ threadId })]);
  assert.equal(body.reason, "data breakpoint");
  frames = (await client.stackTraceRequest({ threadId: body.threadId })).body.stackFrames;
  assert.equal(await evaluate("out[200]", frames[0]), String(183 * 183 + 13));
  assert.match(await evaluate("who out[200]", frames[0], "repl"), /wave 1, lane 8/);

  const [exited] = await Promise.all([client.waitForEvent("exited"), client.continueRequest({ threadId })]);
  assert.equal(exited.body.exitCode, 0);
  assert.equal(printed, `five\nout[130] = ${253 * 253 + 13}\n`);
  await client.stop();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
