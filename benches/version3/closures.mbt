// Persistent trees, closures and trait objects, with no standard library but these few operators.
pub(open) trait Add { add(Self, Self) -> Self }
pub(open) trait Mul { mul(Self, Self) -> Self }
pub impl Add for Int with add(self, other) = "%i32_add"
pub impl Mul for Int with mul(self, other) = "%i32_mul"
fn Int::shr(self : Int, count : Int) -> Int = "%i32_shr"
fn Int::less(self : Int, other : Int) -> Bool = "%i32.lt"

priv enum Tree[T] {
  Leaf
  Node(Tree[T], Int, T, Tree[T])
}

fn[T] Tree::insert(self : Tree[T], key : Int, value : T) -> Tree[T] {
  match self {
    Leaf => Node(Leaf, key, value, Leaf)
    Node(left, own, kept, right) if key.less(own) => Node(left.insert(key, value), own, kept, right)
    Node(left, own, kept, right) if own.less(key) => Node(left, own, kept, right.insert(key, value))
    Node(left, _, _, right) => Node(left, key, value, right)
  }
}

fn[T, S] Tree::fold(self : Tree[T], state : S, step : (S, T) -> S) -> S {
  match self {
    Leaf => state
    Node(left, _, value, right) => right.fold(step(left.fold(state, step), value), step)
  }
}

priv trait Shape { area(Self) -> Int }
priv struct Square { side : Int }
priv struct Scaled { inner : &Shape; scale : (Int) -> Int }
impl Shape for Square with area(self) { self.side * self.side }
impl Shape for Scaled with area(self) { (self.scale)(self.inner.area()) }

pub fn checksum() -> Int {
  let mut tree : Tree[&Shape] = Leaf
  let mut random = 1
  let mut total = 0
  for round = 0; round.less(100000); round = round + 1 {
    random = random * 1664525 + 1013904223
    let square : &Shape = Square::{ side: round }
    let shape : &Shape = if random.less(0) { square } else { Scaled::{ inner: square, scale: area => { total = total + 1; area * round } } }
    tree = tree.insert(random.shr(17), shape)
  }
  tree.fold(0, (sum, shape) => sum * 31 + shape.area()) + total
}
