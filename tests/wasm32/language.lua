-- What depends on the size of a pointer: values, tables, strings, closures, coroutines and the collector.
print(math.maxinteger, math.mininteger // -1, 1 << 40, 2 ^ 53, ("%5.2f %x"):format(1 / 3, -1))

local Node = {}
Node.__index = Node
function Node:depth() return self.left and 1 + self.left:depth() or 0 end
local function tree(n) return setmetatable(n == 0 and {} or { left = tree(n - 1), right = tree(n - 1) }, Node) end
local depths = 0
for _ = 1, 40 do depths = depths + tree(10):depth() end
print(depths)

local keys, by_key, total = {}, {}, 0
for i = 1, 20000 do
  keys[i] = ({ {}, "key" .. i, i << 33, i + 0.5 })[i % 4 + 1]
  by_key[keys[i]] = i
end
for _, i in pairs(by_key) do total = total + by_key[keys[i]] end
print(total)

local words = {}
for word in ("the quick brown fox jumps over the lazy dog"):gmatch("%a+") do words[#words + 1] = word:upper() end
table.sort(words, function(a, b) return a > b end)
print(table.concat(words, " "), string.unpack("<i8z", string.pack("<i8z", -2 ^ 40, "text")))

local squares = coroutine.wrap(function()
  for i = 1, 1000 do pcall(coroutine.yield, i * i) end
end)
total = 0
for _ = 1, 1000 do total = total + squares() end
print(total, load(string.dump(function(a) return a * 2 end))(21))

local weak, finalized = setmetatable({}, { __mode = "k" }), 0
for _ = 1, 100 do weak[setmetatable({}, { __gc = function() finalized = finalized + 1 end })] = true end
collectgarbage()
collectgarbage()
print(finalized, next(weak))

print(pcall(string.rep, "x", 1 << 40) == false, select(2, pcall(function() return words.missing.field end)))
local function descend() return 1 + descend() end
descend()
