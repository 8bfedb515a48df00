-- The start of every program: what its functions work on, and what upsets that.
local _ENV = setmetatable({ G1 = 5, G2 = 2.5, math = {}, select = select, ipairs = ipairs }, { __index = _G })
for _, name in ipairs { "floor", "ceil", "max", "abs", "sin", "type", "maxinteger" } do math[name] = _G.math[name] end
local sum, round, fuse, up1, up2 = 0, 0, 60, 3, 4
local f1, f2, f3, f4, f5
local count, number_type = _G.select, _G.math.type

local function mix(...)
  for i = 1, count("#", ...) do
    local value = count(i, ...)
    local kind = number_type(value or false)
    if kind == "float" then
      value = value ~= value and 7 or string.unpack("i8", string.pack("d", value)) ~ 1
    elseif type(value) == "string" then
      value = #value * 1000 + (tonumber(value:match("^program:(%d+)")) or 0)
    elseif not kind then
      value = #type(value)
    end
    sum = (sum ~ sum >> 29 ~ value) * 1099511628211 + i
  end
end

local planned, done, changes = {}, 0, {}
local function plan(wait, is_taken_back, action) planned[#planned + 1] = { wait, is_taken_back, action } end

local function set(t, key, value)
  changes[#changes + 1] = { t, key, rawget(t, key) }
  rawset(t, key, value)
end

local function upset()
  done = done + 1
  local wait, is_taken_back, action = table.unpack(planned[done] or { 1 << 40, true, mix })
  for i = is_taken_back and #changes or 0, 1, -1 do rawset(table.unpack(changes[i], 1, 3)) end
  fuse, changes = wait, {}
  action()
end

local function tick()
  fuse = fuse - 1
  if fuse <= 0 then upset() end
end

local Boxed = {}
local function boxed(n) return setmetatable({ n }, Boxed) end
for i, event in ipairs { "add", "sub", "mul", "div", "idiv", "mod", "unm", "lt", "le" } do
  Boxed["__" .. event] = function() tick(); return i end
end

local Vector = {}
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) tick(); return vector(a.x + b.x, a.y + b.y) end
function Vector.__sub(a, b) local p = vector(a.x - b.x, a.y); tick(); return p end
function Vector.__mul(a, b) return type(a) == "number" and vector(a * b.x, b.y) or vector(a.x, a.y * 3) end
function Vector.__div(a, b) return vector(a.x / b, a.y / b) end
function Vector.__unm(a) return vector(-a.x, -a.y) end
function Vector.__lt(a, b) tick(); return a.x < b.x end
function Vector.__len(a) return a.y end

local View = {}
local function view(of) return setmetatable({ of = of }, View) end
function View.__index(self, key) tick(); return self.of[key] end
function View.__newindex(self, key, value) tick(); self.of[key] = value end

local function leaf(a, b, ...) tick(); return b or a, count("#", ...), count(-1, 0, ...) end
local function method(self, n) tick(); return self.x + n end
local function bind(f, first) return function(...) return f(first, ...) end end
local function get_up1() return up1 end
local function get_up2() return up2 end
local bound = bind(bind(function(...) mix(...); return (count(-1, ...)) end, 1), 2)
local closer = setmetatable({}, { __close = function(_, problem) mix(problem) end })

local classes = { { method = method, z = 1 }, {}, { method = function(self) return self.y end, z = 2.5 } }
for _, class in ipairs(classes) do class.__index = class end
setmetatable(classes[2], classes[1])
local object, list = setmetatable({ x = 1, y = 2 }, classes[1]), { 1, 2, 3 }
local W = { a = 1, b = 2, input = 2, kept = { x = 0 }, objects = {}, lists = { { 4, 5, 6 }, { 0.5, 1.5, 2.5, 3.5 } } }
for i = 1, 3 do W.objects[i] = setmetatable({ x = i, y = -i }, classes[i]) end

-- Calls `visit` with the level, number, name and value of each of the variables `n1` to `n4` on the stack.
local function each_local(visit)
  for level = 2, 12 do
    if not debug.getinfo(level, "l") then break end
    for index = 1, 6 do
      local name, value = debug.getlocal(level, index)
      if name and name:find("^n%d$") then visit(level + 1, index, name, value) end
    end
  end
end

local function show_frames()
  each_local(function(level, _, _, value)
    local frame = debug.getinfo(level, "lt")
    mix(frame.currentline, frame.istailcall and 1, value)
  end)
end

local function set_locals(wanted, value)
  each_local(function(level, index, name)
    if name == wanted then debug.setlocal(level, index, value) end
  end)
end

-- Reads, changes and keeps each table in a variable `p` or `q` on the stack.
local function touch_temporaries(value)
  for level = 2, 12 do
    if not debug.getinfo(level, "l") then break end
    for index = 1, 40 do
      local name, found = debug.getlocal(level, index)
      if (name == "p" or name == "q") and type(found) == "table" then
        mix(rawget(found, "x"), rawget(found, "y"), rawget(found, 1), found == W.kept and 1)
        W.kept = rawset(found, "x", value)
      end
    end
  end
end

local function watch_calls()
  local left = 12
  debug.sethook(function(event)
    local frame = debug.getinfo(2, "Sl")
    if frame.what ~= "Lua" then return end
    mix(event, frame.linedefined, event == "return" and frame.currentline)
    left = left - 1
    if left == 0 then debug.sethook() end
  end, "cr")
end

local function run(first, second)
  local failures = 0
  local resume = coroutine.wrap(function()
    while done <= #planned do
      round = round + 1
      local ok, a, b = pcall(round % 4 == 0 and second or first, round, W.input, 3, nil, 5)
      mix(a, b, up1, up2, W.a, object.x, list[2])
      -- A stored `nil` would fail every later round.
      if not ok then
        failures, up1, up2, G1, G2, W.a, W.b = failures + 1, 1, 2, 3, 4.5, 5, 6
        for _, t in _G.ipairs { object, table.unpack(W.objects) } do rawset(rawset(t, "x", 1), "y", 2) end
      end
      mix(pcall(tick))
    end
    return "end"
  end)
  while resume(2) ~= "end" do mix(round) end
  return sum, round, failures
end
