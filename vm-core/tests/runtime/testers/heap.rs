//! A heap whose objects all move at each allocation. An address is an epoch above a number.

#[derive(Debug, Default)]
pub struct Heap {
    epoch: u64,
    /// The numbers of the objects that each collection has reached.
    pub reached: Vec<Vec<u32>>,
}

impl Heap {
    pub fn begin_collection(&mut self) {
        self.reached.push(Vec::new());
    }

    /// The new address of an object. Those of epoch 0 are static.
    pub fn relocate(&mut self, address: u64) -> u64 {
        let number = self.load(address);
        self.reached.last_mut().unwrap().push(number);
        if address >> 32 == 0 {
            address
        } else {
            address + (1 << 32)
        }
    }

    /// Ends the collection.
    pub fn allocate(&mut self) -> u64 {
        self.reached.last_mut().unwrap().sort_unstable();
        self.epoch += 1;
        self.epoch << 32 | self.epoch
    }

    pub fn load(&self, address: u64) -> u32 {
        assert!(
            [0, self.epoch].contains(&(address >> 32)),
            "an object has moved away"
        );
        address as u32
    }
}
