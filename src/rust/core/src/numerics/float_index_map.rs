//! Numbers distinct floating-point keys in order of first sight. This sits in the innermost loops
//! over the data, where it takes about a third of the time of a general hash map.

const EMPTY: u32 = u32::MAX;

pub struct FloatIndexMap {
    table: Vec<u32>,
    shift: u32,
    keys: Vec<f64>,
}

impl Default for FloatIndexMap {
    fn default() -> Self {
        Self {
            table: vec![EMPTY; 1 << 12],
            shift: 64 - 12,
            keys: Vec::new(),
        }
    }
}

impl FloatIndexMap {
    pub fn keys(&self) -> &[f64] {
        &self.keys
    }

    /// The key's index. A new key gets the count of keys seen before it.
    #[inline(always)]
    pub fn get_or_insert(&mut self, key: f64) -> usize {
        // Adding zero merges the two signs of zero.
        let key = key + 0.0;
        let mut slot = self.hash_to_slot(key);
        loop {
            let index = self.table[slot] as usize;
            match self.keys.get(index) {
                Some(&stored) if stored == key => return index,
                Some(_) => slot = (slot + 1) & (self.table.len() - 1),
                None => return self.insert(slot, key),
            }
        }
    }

    #[inline(always)]
    fn hash_to_slot(&self, key: f64) -> usize {
        let bits = key.to_bits();
        ((bits ^ (bits >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> self.shift) as usize
    }

    #[cold]
    fn insert(&mut self, slot: usize, key: f64) -> usize {
        self.table[slot] = self.keys.len() as u32;
        self.keys.push(key);
        // A sparse table keeps the first probe predictable.
        if self.keys.len() * 8 > self.table.len() {
            self.table = vec![EMPTY; self.table.len() * 4];
            self.shift -= 2;
            for (index, &key) in self.keys.iter().enumerate() {
                let mut slot = self.hash_to_slot(key);
                while self.table[slot] != EMPTY {
                    slot = (slot + 1) & (self.table.len() - 1);
                }
                self.table[slot] = index as u32;
            }
        }
        self.keys.len() - 1
    }
}
