-- String building: format, concatenation, rep and table.concat lay out invoices.
local scale = tonumber(arg and arg[1]) or 1

local seed = 6048
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local goods = { "bolt", "hex nut", "washer", "angle bracket", "hinge", "wood screw" }

local function pad(text, width) return text .. (" "):rep(width - #text) end

local function money(cents)
  local digits, groups = tostring(math.floor(cents / 100)), ""
  while #digits > 3 do
    groups = "," .. digits:sub(-3) .. groups
    digits = digits:sub(1, -4)
  end
  return "$" .. digits .. groups .. string.format(".%02d", cents % 100)
end

local sum = 0
for number = 1, math.ceil(8800 * scale) do
  local out, total = { "Invoice " .. number, ("-"):rep(60) }, 0
  for row = 1, 20 do
    local name, count, price = goods[random(#goods)], random(400), random(9000)
    total = total + count * price
    out[#out + 1] = string.format("%3d %s %5d x %8.2f %14s", row, pad(name:upper(), 16), count, price / 100,
      money(count * price))
  end
  table.insert(out, pad("total", 40) .. money(total) .. " #" .. ("%08x"):format(total))
  local text = table.concat(out, "\n")
  for i = 1, #text, 97 do sum = (sum * 31 + text:byte(i)) % 1000000007 end
end
print(sum)
