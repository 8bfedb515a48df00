-- Objects: lays out and hit-tests a tree of widgets whose classes inherit methods and default fields.
local scale = tonumber(arg and arg[1]) or 1

local Widget = { padding = 1, width = 0, height = 0 }
Widget.__index = Widget
function Widget:extend(class)
  class.__index = class
  return setmetatable(class, self)
end
function Widget:new(fields) return setmetatable(fields, self) end
function Widget:place(x, y) self.x, self.y = x, y end
function Widget:contains(x, y)
  return x >= self.x and y >= self.y and x < self.x + self.width and y < self.y + self.height
end
function Widget:hit(x, y) return self:contains(x, y) and self or nil end
function Widget:click() return 1 end

local Label = Widget:extend({})
function Label:measure() self.width, self.height = #self.text + 2 * self.padding, 1 + 2 * self.padding end

local Button = Label:extend({ padding = 2, clicks = 0 })
function Button:click()
  self.clicks = self.clicks + 1
  return Label.click(self) + self.clicks
end

local Box = Widget:extend({})
function Box:measure()
  self.width, self.height = 0, 0
  for _, child in ipairs(self) do
    child:measure()
    self:grow(child)
  end
end
function Box:place(x, y)
  Widget.place(self, x, y)
  for _, child in ipairs(self) do
    child:place(x, y)
    x, y = self:after(child)
  end
end
function Box:hit(x, y)
  if not self:contains(x, y) then return nil end
  for i = 1, #self do
    local found = self[i]:hit(x, y)
    if found then return found end
  end
  return self
end

local Row, Column = Box:extend({}), Box:extend({})
function Row:grow(child) self.width, self.height = self.width + child.width, math.max(self.height, child.height) end
function Row:after(child) return child.x + child.width, child.y end
function Column:grow(child) self.width, self.height = math.max(self.width, child.width), self.height + child.height end
function Column:after(child) return child.x, child.y + child.height end

local function build(depth, n)
  if depth == 0 then return (n % 3 == 0 and Button or Label):new({ text = ("m"):rep(n % 7 + 1) }) end
  local box = (depth % 2 == 0 and Row or Column):new({})
  for i = 1, 4 do box[i] = build(depth - 1, n * 5 + i) end
  return box
end

local root, sum = build(4, 1), 0
for frame = 1, math.ceil(2600 * scale) do
  root[frame % 4 + 1][frame % 3 + 1] = build(2, frame)
  root:measure()
  root:place(0, 0)
  for i = 1, 60 do
    sum = sum + root:hit((frame + i * 17) % root.width, i * 13 % root.height):click()
  end
end
print(sum)
