-- A register machine with a stack, one class to an instruction. It counts coprime pairs and sums digits.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local Register = class()
local function register() return setmetatable({ value = 0 }, Register) end
function Register:read() return self.value end

local Constant = class()
local function constant(number) return setmetatable({ number = number }, Constant) end
function Constant:read() return self.number end

-- `run` returns the instruction to go on with.
local Move, Add, Subtract, Multiply = class(), class(), class(), class()
function Move:run() self.a.value = self.b:read(); return self.next end
function Add:run() self.a.value = self.a.value + self.b:read(); return self.next end
function Subtract:run() self.a.value = self.a.value - self.b:read(); return self.next end
function Multiply:run() self.a.value = self.a.value * self.b:read(); return self.next end

local Push, Pop, Jump, Call, Return = class(), class(), class(), class(), class()
function Push:run(machine) machine:push(self.a:read()); return self.next end
function Pop:run(machine) self.a.value = machine:pop(); return self.next end
function Jump:run() return self.a.place end
function Call:run(machine) machine:push(self.next); return self.a.place end
function Return:run(machine) return machine:pop() end

local Branch = class()
function Branch:run()
  if self:holds(self.a:read(), self.b:read()) then return self.label.place end
  return self.next
end
local IfLess, IfEqual = class(Branch), class(Branch)
function IfLess:holds(a, b) return a < b end
function IfEqual:holds(a, b) return a == b end

local Machine = class()
function Machine:push(item) self.stack = { item = item, below = self.stack } end
function Machine:pop()
  local top = self.stack
  self.stack = top.below
  return top.item
end
function Machine:at(label) self.label = label; return self end
function Machine:emit(kind, a, b, label)
  local instruction = setmetatable({ a = a, b = b, label = label, next = nil }, kind)
  if self.last then self.last.next = instruction end
  if self.label then self.label.place = instruction end
  self.last, self.label = instruction, nil
  return self
end
function Machine:call(label)
  self:push(nil)
  local instruction = label.place
  while instruction do instruction = instruction:run(self) end
end

local m = setmetatable({}, Machine)
local x, y, q, t = register(), register(), register(), register()
local n, i, sum = register(), register(), register()
local zero, one, two = constant(0), constant(1), constant(2)

-- Leaves the quotient of x and y in q, and the remainder in x.
local function division()
  local entry, small, done = {}, {}, {}
  m:at(entry):emit(IfLess, x, y, small)
  m:emit(Push, y):emit(Add, y, y):emit(Call, entry):emit(Pop, y)
  m:emit(Multiply, q, two):emit(IfLess, x, y, done):emit(Subtract, x, y):emit(Add, q, one)
  m:at(done):emit(Return)
  m:at(small):emit(Move, q, zero):emit(Return)
  return entry
end

-- Adds to sum how many numbers below n have no factor in common with it.
local function totient(divide)
  local entry, loop, euclid, skip = {}, {}, {}, {}
  m:at(entry):emit(Move, i, one)
  m:at(loop):emit(Move, x, n):emit(Move, y, i)
  m:at(euclid):emit(Call, divide):emit(Move, t, x):emit(Move, x, y):emit(Move, y, t)
  m:emit(IfLess, zero, y, euclid):emit(IfLess, one, x, skip):emit(Add, sum, one)
  m:at(skip):emit(Add, i, one):emit(IfLess, i, n, loop):emit(Return)
  return entry
end

-- Adds to sum the digits of the cube of n.
local function digits(divide, base)
  local entry, loop, done = {}, {}, {}
  m:at(entry):emit(Move, x, n):emit(Multiply, x, n):emit(Multiply, x, n):emit(Move, y, constant(base))
  m:at(loop):emit(IfEqual, x, zero, done)
  m:emit(Call, divide):emit(Add, sum, x):emit(Move, x, q):emit(Jump, loop)
  m:at(done):emit(Return)
  return entry
end

local function total(routine, limit)
  sum.value = 0
  for number = 2, limit do
    n.value = number
    m:call(routine)
  end
  return sum.value
end

local divide = division()
print(("%d"):format(total(totient(divide), 480)))
print(("%d"):format(total(digits(divide, 10), 3000)))
print(("%d"):format(total(digits(divide, 7), 3000)))
