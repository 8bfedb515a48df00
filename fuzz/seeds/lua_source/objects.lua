local Point = {}
Point.__index = Point
Point.__add = function(a, b) return setmetatable({ x = a.x + b.x, y = a.y // 2 }, Point) end
Point.__lt = function(a, b) return a.x < b.x end
function Point:size() return self.x * 1.5 + self.y % 3 end

local p, sizes = setmetatable({ x = 1, y = 20 }, Point), {}
for i = 1, 6, 2 do
  p = p + p
  sizes[#sizes + 1] = p:size() .. [[ long ]] .. ("x"):rep(i << 1)
end
return p < p, table.concat(sizes, "\t"), select("#", table.unpack(sizes)), 0x10 ~ 3
