-- Objects: three levels of inheritance, calls to the superclass, and call sites that see four classes.
local scale = tonumber(arg and arg[1]) or 1

local function class(parent)
  local c = setmetatable({}, parent)
  c.__index = c
  function c.new(...)
    local object = setmetatable({}, c)
    object:init(...)
    return object
  end
  return c
end

local Shape = class()
function Shape:init(x, y) self.x, self.y, self.moves = x, y, 0 end
function Shape:move(dx, dy)
  self.x, self.y = (self.x + dx) % 100, (self.y + dy) % 100
  self.moves = self.moves + 1
  return self
end
function Shape:weight() return self:area() + self.x - self.y end

local Rectangle = class(Shape)
function Rectangle:init(x, y, w, h)
  Shape.init(self, x, y)
  self.w, self.h = w, h
end
function Rectangle:area() return self.w * self.h end

local Square = class(Rectangle)
function Square:init(x, y, side) Rectangle.init(self, x, y, side, side) end
function Square:weight() return Rectangle.weight(self) + 1 end

local Circle = class(Shape)
function Circle:init(x, y, r)
  Shape.init(self, x, y)
  self.r = r
end
function Circle:area() return 3 * self.r * self.r end

local Ring = class(Circle)
function Ring:init(x, y, r, hole)
  Circle.init(self, x, y, r + hole)
  self.hole = hole
end
function Ring:area() return Circle.area(self) - 3 * self.hole * self.hole end

local classes, shapes, sum = { Rectangle, Square, Circle, Ring }, {}, 0
for round = 1, math.ceil(630 * scale) do
  for i = 1, 200 do
    shapes[i] = classes[(i * i + round) % 7 % 4 + 1].new(i, round, i % 9 + 1, i % 5 + 1)
  end
  for step = 1, 20 do
    for _, shape in ipairs(shapes) do
      sum = (sum + shape:move(step, 3):weight()) % 1000000007
    end
  end
end
print(sum)
