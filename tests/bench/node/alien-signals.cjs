// The `signal-*` jobs on alien-signals. One untimed round lets the compiler warm up.
const { computed, effect, signal } = require("alien-signals");
const v8 = require("node:v8");
const vm = require("node:vm");

const [job, ...numbers] = process.argv.slice(2);
const [size, rounds] = numbers.map(Number);

// Fields, as V8 would box a captured variable at each change once it outgrew a small integer.
const work = { calls: 0, checksum: 0 };

const successor = (source) => computed(() => source() + 1);

function tally(source) {
  effect(() => {
    work.calls++;
    work.checksum += source();
  });
}

function timeWrites(build) {
  const head = signal(0);
  const round = () => {
    for (let i = 1; i <= size; i++) head(i);
  };
  build(head);
  round();
  const cpuBefore = process.cpuUsage();
  const wallBefore = process.hrtime.bigint();
  for (let i = 0; i < rounds; i++) round();
  const wall_ns = Number(process.hrtime.bigint() - wallBefore);
  const { user, system } = process.cpuUsage(cpuBefore);
  return { operations: size * rounds, cpu_ns: (user + system) * 1000, wall_ns };
}

function deep(head) {
  let last = head;
  for (let i = 0; i < 50; i++) last = successor(last);
  tally(last);
}

function broad(head) {
  for (let i = 0; i < 50; i++) tally(successor(successor(head)));
}

function diamond(head) {
  const sides = Array.from({ length: 5 }, () => successor(head));
  tally(
    computed(() => {
      let sum = 0;
      for (let i = 0; i < sides.length; i++) sum += sides[i]();
      return sum;
    }),
  );
}

function heapInUse() {
  v8.setFlagsFromString("--expose-gc");
  vm.runInNewContext("gc")();
  return process.memoryUsage().heapUsed;
}

function memory() {
  const heads = new Array(size).fill(null);
  const before = heapInUse();
  for (let i = 0; i < size; i++) tally(successor((heads[i] = signal(i))));
  return { bytes: heapInUse() - before, operations: 3 * heads.length };
}

const jobs = {
  "signal-deep": () => timeWrites(deep),
  "signal-broad": () => timeWrites(broad),
  "signal-diamond": () => timeWrites(diamond),
  "signal-memory": memory,
};
if (!Object.hasOwn(jobs, job)) throw new Error(`there is no job "${job}"`);
const measured = jobs[job]();
console.log(JSON.stringify({ cpu_ns: 0, wall_ns: 0, bytes: 0, ...measured, ...work }));
