-- A real library: LuaUnit compares records, and explains how they differ. `scripts/lua-fetch.sh` gets it.
local scale = tonumber(arg and arg[1]) or 1
local packages = arg and arg[2] or (os.getenv("OPFORGE_CACHE") or "target/cache") .. "/lua-packages"
package.path = packages .. "/lua-unit/?.lua"
local lu = require("luaunit")

local function order(number)
  local lines = {}
  for i = 1, 3 + number % 5 do
    lines[i] = { article = "part " .. (number * i) % 97, count = i, tags = { "stock", i % 2 == 0 and "even" or "odd" } }
  end
  return { number = number, customer = { name = "buyer " .. number % 13, is_known = true }, lines = lines }
end

local failures, size = 0, 0
local function expect_failure(assertion, ...)
  local holds, message = pcall(assertion, ...)
  if not holds then failures, size = failures + 1, size + #message:match("FAILURE: (.*)") end
end

for number = 1, math.ceil(2400 * scale) do
  local expected, actual = order(number), order(number)
  lu.assertEquals(actual, expected)
  lu.assertItemsEquals(actual.lines, expected.lines)
  lu.assertStrMatches(actual.customer.name, "buyer %d+")
  actual.lines[2].count = -1
  lu.assertNotEquals(actual, expected)
  expect_failure(lu.assertEquals, actual.lines[2], expected.lines[2])
  expect_failure(lu.assertStrContains, actual.customer.name, "seller")
  size = size + #lu.prettystr(actual)
end
print(failures, size)
