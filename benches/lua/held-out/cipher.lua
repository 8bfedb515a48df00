-- No LuaJIT figure: bit operators and `//`. An add-rotate-xor cipher, variable-length integers and a bit set.
local scale = tonumber(arg and arg[1]) or 1

local function quarter(s, a, b, c, d)
  local w, x, y, z = s[a], s[b], s[c], s[d]
  w = (w + x) & 0xFFFFFFFF
  z = z ~ w
  z = (z << 16 | z >> 16) & 0xFFFFFFFF
  y = (y + z) & 0xFFFFFFFF
  x = x ~ y
  x = (x << 7 | x >> 25) & 0xFFFFFFFF
  s[a], s[b], s[c], s[d] = w, x, y, z
end

local function block(key, counter)
  local s = table.move(key, 1, 16, 1, {})
  s[13] = counter
  for _ = 1, 6 do
    for i = 1, 4 do quarter(s, i, i + 4, i + 8, i + 12) end
    for i = 1, 4 do quarter(s, i, i % 4 + 5, (i + 1) % 4 + 9, (i + 2) % 4 + 13) end
  end
  return s
end

local function varint(out, n)
  while n >= 128 do out[#out + 1], n = n & 127 | 128, n >> 7 end
  out[#out + 1] = n
end

local key, set, sum = {}, {}, 0
for i = 1, 16 do key[i] = i * 0x9E3779B9 & 0xFFFFFFFF end
for i = 1, 1024 do set[i] = 0 end
for counter = 1, math.ceil(62000 * scale) do
  local bytes = {}
  for _, word in ipairs(block(key, counter)) do
    varint(bytes, word // 3)
    local slot = word // 64 % 1024 + 1
    set[slot] = set[slot] ~ 1 << word % 64
    sum = sum * 33 + (set[slot] & ~word)
  end
  sum = sum + string.unpack(">I4", string.char(table.unpack(bytes)), #bytes - 3)
end
print(("%016x"):format(sum))
