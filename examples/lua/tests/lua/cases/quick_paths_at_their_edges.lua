-- What rows do in place of a library function or the host, on both sides of each of their tests.
local function show(...)
  local all = table.pack(...)
  for i = 1, all.n do all[i] = tostring(all[i]):gsub("^%-nan", "nan"):gsub("^.-:%d+: ", "") end
  return table.concat(all, ",")
end

-- Prints a checksum of `f` on every pair of the values, and checks that hot code gives the same.
local function pairwise(name, values, f)
  local sums = {}
  for round = 1, 3 do
    local sum = 0
    for _, a in ipairs(values) do
      for _, b in ipairs(values) do
        for _, byte in ipairs { show(pcall(f, a, b)):byte(1, -1) } do sum = (sum * 31 + byte) % 1000000007 end
      end
    end
    sums[round] = sum
  end
  print(name, sums[1], sums[2] == sums[1], sums[3] == sums[1])
end

local numbers = { 0, 1, -1, 2, 7, 0.0, -0.0, 1.0, 3.0, -7.0, 2.5, 3999999999999999.0, 2 ^ 53, (1 << 53) + 1, 1 / 0, 0 / 0 }
pairwise("modulo", numbers, function(a, b) return a % b, a / 4, a / 2 ^ 1023 end)
pairwise("extremes", numbers, function(a, b) return math.min(a, b), math.max(a, b), math.min(2, a, b), math.max(a, 1.0, b) end)
pairwise("curves", { 0, 1, -1, 0.5, "1", true }, function(a) return math.sin(a), math.log(a), math.acos(a) end)

local positions = { math.mininteger, -5, -4, -1, 0, 1, 2, 4, 5, math.maxinteger, 2.0 }
pairwise("strings", positions, function(a, b)
  return ("text"):sub(a, b), ("text"):sub(a), (""):sub(a), ("text"):byte(a) or 0, string.len(a), string.len("text")
end)
pairwise("random", positions, function(a, b)
  math.randomseed(7)
  return math.random(), pcall(math.random, 2, 1), math.random(a, b), math.random(a), math.random()
end)

local keys = { 1, 2, 3, 4, 9, 1.0, 2.0, 3.0, 2.5, -0.0, 2 ^ 53, "a", "b", ("long"):rep(20), true }
pairwise("keys", keys, function(a, b)
  local t = setmetatable({ 10, nil, 30, a = 1 }, { __index = function() return "missed" end, __newindex = {} })
  t[b] = "set"
  return t[a], rawget(t, a), rawget(t, b)
end)

-- A field that comes and goes at each level of a chain.
local chain = { {}, {}, {}, {}, {} }
for level = 1, 4 do setmetatable(chain[level], { __index = chain[level + 1] }) end
local function inherited() return chain[1].field end
for _, level in ipairs { 5, 4, 3, 2, 1, 3 } do
  for _, value in ipairs { level, false } do
    for _ = 1, 20 do inherited() end
    rawset(chain[level], "field", value or nil)
    print(level, inherited(), inherited())
  end
end
setmetatable(chain[5], { __index = function(_, key) return key end })
print(inherited(), inherited())

-- A number's own metamethod comes before its right operand's.
local vector = setmetatable({}, { __mul = function() return "vector" end })
local function scaled() return 2 * vector end
for _ = 1, 20 do scaled() end
print(scaled())
debug.setmetatable(0, { __mul = function() return "number" end })
print(scaled())
