-- Hash tables: an inverted index, with string keys, sparse integer keys, traversal and removal.
local scale = tonumber(arg and arg[1]) or 1

local seed = 3752
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local words = {}
for i = 1, 3000 do words[i] = string.char(96 + random(26), 96 + random(26)) .. i end

local sum = 0
for _ = 1, math.ceil(47 * scale) do
  local index, frequency = {}, {}
  for document = 1, 200 do
    local id = document * 7919
    for _ = 1, 100 do
      local word = words[random(random(#words))]
      frequency[word] = (frequency[word] or 0) + 1
      local postings = index[word]
      if not postings then
        postings = {}
        index[word] = postings
      end
      postings[id] = (postings[id] or 0) + 1
    end
  end
  for word, count in pairs(frequency) do
    if count < 3 then index[word] = nil end
  end
  for _ = 1, 3000 do
    local a, b = index[words[random(500)]], index[words[random(#words)]]
    if a and b then
      for id, count in pairs(a) do
        if b[id] then sum = sum + count * b[id] end
      end
    end
  end
end
print(sum)
