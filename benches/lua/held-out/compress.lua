-- Compression: LZW there and back, then Huffman codes for its output.
local scale = tonumber(arg and arg[1]) or 1

local seed = 6132
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function compress(text)
  local codes, count, out, phrase = {}, 256, {}, ""
  for byte = 0, 255 do codes[string.char(byte)] = byte end
  for i = 1, #text do
    local c = text:sub(i, i)
    local longer = phrase .. c
    if codes[longer] then
      phrase = longer
    else
      out[#out + 1] = codes[phrase]
      codes[longer], count, phrase = count, count + 1, c
    end
  end
  out[#out + 1] = codes[phrase]
  return out
end

local function expand(codes)
  local phrases, count = {}, 256
  for byte = 0, 255 do phrases[byte] = string.char(byte) end
  local out = { phrases[codes[1]] }
  for i = 2, #codes do
    local previous = out[i - 1]
    out[i] = phrases[codes[i]] or previous .. previous:sub(1, 1)
    phrases[count], count = previous .. out[i]:sub(1, 1), count + 1
  end
  return table.concat(out)
end

local function huffman_bits(symbols)
  local leaves, leaf_of, joined = {}, {}, {}
  for _, symbol in ipairs(symbols) do
    local leaf = leaf_of[symbol]
    if not leaf then
      leaf = { weight = 0 }
      leaves[#leaves + 1], leaf_of[symbol] = leaf, leaf
    end
    leaf.weight = leaf.weight + 1
  end
  table.sort(leaves, function(a, b) return a.weight > b.weight end)
  local front = 1
  local function lightest()
    local leaf, tree = leaves[#leaves], joined[front]
    if leaf and (not tree or leaf.weight <= tree.weight) then return table.remove(leaves) end
    front = front + 1
    return tree
  end
  for i = 1, #leaves - 1 do
    local a, b = lightest(), lightest()
    joined[i] = { weight = a.weight + b.weight, left = a, right = b }
  end
  local function bits(tree, depth)
    if not tree.left then return tree.weight * depth end
    return bits(tree.left, depth + 1) + bits(tree.right, depth + 1)
  end
  return bits(joined[#joined], 0)
end

local syllables = { "an", "ter", "mo", "ri", "sta", "lin", "o", "que", " ", " the ", ". ", "ing " }
local sum = 0
for _ = 1, math.ceil(110 * scale) do
  local pieces = {}
  for i = 1, 6000 do pieces[i] = syllables[random(#syllables)] end
  local text = table.concat(pieces)
  local codes = compress(text)
  assert(expand(codes) == text)
  sum = sum + #codes + huffman_bits(codes)
end
print(sum)
