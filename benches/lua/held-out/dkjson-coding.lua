-- A real JSON library: dkjson writes and reads a list of orders. `scripts/lua-fetch.sh` gets it.
local scale = tonumber(arg and arg[1]) or 1
local packages = arg and arg[2] or (os.getenv("OPFORGE_CACHE") or "target/cache") .. "/lua-packages"
package.path = packages .. "/usr/share/lua/5.4/?.lua"
local json = require("dkjson")

local orders = {}
for id = 1, 200 do
  local items = {}
  for i = 1, id % 5 + 1 do
    items[i] = { article = "A-" .. id * i, count = i, price = id + i / 8, tags = { "new", "boxed" } }
  end
  local customer = { name = "Zo\195\171 no. " .. id, note = 'ring "twice"\n\tthen wait' }
  orders[id] = { id = id, paid = id % 3 == 0, customer = customer, items = items }
end

local sum = 0
for round = 1, math.ceil(35 * scale) do
  local text = json.encode(orders, { indent = round % 2 == 0 })
  local order = json.decode(text)[round % #orders + 1]
  sum = sum + #text + order.id + #order.items + #order.customer.note
end
print(sum)
