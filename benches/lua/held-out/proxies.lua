-- Metamethods: observed tables, properties, defaults, chained scopes, and ropes joined by `..`.
local scale = tonumber(arg and arg[1]) or 1

local writes = 0
local function observed(target)
  return setmetatable({}, {
    __index = target,
    __newindex = function(_, key, value)
      if target[key] ~= value then writes = writes + 1 end
      target[key] = value
    end,
  })
end

local getters = { area = function(self) return self.width * self.height end }
local Properties = {
  __index = function(self, key)
    local getter = getters[key]
    return getter and getter(self)
  end,
}

local Buckets = {
  __index = function(self, key)
    local bucket = { count = 0 }
    rawset(self, key, bucket)
    return bucket
  end,
}

local Rope = {}
local function length(piece) return type(piece) == "string" and #piece or piece.length end
function Rope.__concat(a, b) return setmetatable({ a, b, length = length(a) + length(b) }, Rope) end
function Rope.__mod(rope, n) return rope.length % n end
function Rope.__call(rope, side) return length(rope[side]) end

local scope = { step = 3, limit = 17 }
for level = 1, 4 do scope = setmetatable({ ["level" .. level] = level }, { __index = scope }) end

local sum = 0
for round = 1, math.ceil(12000 * scale) do
  local box = observed(setmetatable({ width = 1, height = round % 9 }, Properties))
  local buckets, rope = setmetatable({}, Buckets), setmetatable({ length = 0 }, Rope)
  for i = 1, 100 do
    box.width = (box.width + scope.step) % scope.limit
    box.height = box.height + i % scope.level2
    local bucket = buckets[box.area % 23]
    bucket.count = bucket.count + 1
    if i % 4 == 0 then rope = "(" .. rope .. ")" end
  end
  sum = (sum * 3 + buckets[0].count + rope % 7 + rope(2)) % 1000000007
end
print(sum, writes)
