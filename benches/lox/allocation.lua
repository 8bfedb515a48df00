-- Many short-lived trees, beside one that lives on.
local Tree = {}
Tree.__index = Tree

local function new(depth)
  if depth > 0 then
    return setmetatable({ left = new(depth - 1), right = new(depth - 1) }, Tree)
  end
  return setmetatable({}, Tree)
end

function Tree:count()
  if self.left == nil then return 1 end
  return 1 + self.left:count() + self.right:count()
end

local lasting = new(15)
local trees = 4096
for depth = 6, 14, 4 do
  local nodes = 0
  for _ = 1, trees do nodes = nodes + new(depth):count() end
  print(("%g"):format(nodes))
  trees = trees / 16
end
print(("%g"):format(lasting:count()))
