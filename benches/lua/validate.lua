-- pcall and error: validates records against a schema. One in five fails, with a table or a string.
local scale = tonumber(arg and arg[1]) or 1

local seed = 5894
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function between(low, high)
  return function(value)
    if type(value) ~= "number" then error("not a number", 0) end
    if value < low or value > high then error({ code = 2, value = value }) end
    return value
  end
end

local function record(fields)
  return function(value)
    local total = 0
    for _, field in ipairs(fields) do
      local ok, result = pcall(field.check, value[field.name])
      if not ok then error({ code = 1, field = field.name, cause = result }) end
      total = total + result
    end
    return total
  end
end

local check = record({
  { name = "age", check = between(0, 95) },
  { name = "place", check = record({ { name = "x", check = between(3, 100) }, { name = "y", check = between(0, 97) } }) },
  { name = "name", check = function(name) return #name end },
})

local function depth(problem) return type(problem) == "table" and 1 + depth(problem.cause) or 0 end

local sum, failures = 0, 0
local input = { place = {} }
for i = 1, math.ceil(580000 * scale) do
  input.age = i % 23 == 0 and "old" or random(100)
  input.place.x, input.place.y = random(100), random(100)
  input.name = i % 19 ~= 0 and "someone" or nil
  local ok, result = xpcall(check, depth, input)
  sum = sum + result
  if not ok then failures = failures + 1 end
end
print(sum, failures)
