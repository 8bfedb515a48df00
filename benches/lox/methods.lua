-- Method calls: at sites that see one class, at sites that see four, and to a superclass.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local Toggle = class()
function Toggle:value() return self.state end
function Toggle:flip() self.state = not self.state; return self end

local SlowToggle = class(Toggle)
function SlowToggle:flip()
  self.count = self.count + 1
  if self.count >= self.period then Toggle.flip(self); self.count = 0 end
  return self
end

local Shape = class()
function Shape:weight() return self:area() * 2 end
local Square, Circle, Wedge, Line = class(Shape), class(Shape), class(Shape), class(Shape)
function Square:area() return self.size * self.size end
function Circle:area() return self.size * self.size * 3 end
function Wedge:area() return self.size * self.size / 2 end
function Line:area() return 0 end

local function toggles(turns)
  local fast = setmetatable({ state = true }, Toggle)
  local slow = setmetatable({ state = true, period = 3, count = 0 }, SlowToggle)
  local on = 0
  for _ = 1, turns do
    if fast:flip():value() then on = on + 1 end
    if slow:flip():value() then on = on + 1 end
  end
  return on
end

local function shapes(turns)
  local shape = setmetatable({ size = 2 }, Square)
  shape.next = setmetatable({ size = 3 }, Circle)
  shape.next.next = setmetatable({ size = 4 }, Wedge)
  shape.next.next.next = setmetatable({ size = 5, next = shape }, Line)
  local total = 0
  for _ = 1, turns do
    total = total + shape:weight()
    shape = shape.next
  end
  return total
end

print(("%g"):format(toggles(1500000)))
print(("%g"):format(shapes(2000000)))
