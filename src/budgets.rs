//! Bounds on the compiler's work. Past a bound, the code is slower but still right. Tests shrink the [`Budgets`], so
//! that small programs reach them.

/// The most values of one cell that the warm-up remembers, and that get a case. Befunge-93 has fewer instructions than
/// this.
pub const MAX_CASES: usize = 48;

/// The one account that reading, the lints, the warm-up and the tracer all charge. Its unit is a look at one cell.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub spent: u64,
    pub limit: u64,
}

impl Work {
    const FOR_ANY_SOURCE: u64 = 12_000_000;
    const FOR_A_BYTE: u64 = 384;
    /// A cap for the sake of memory, of which the compiler takes up to 2 MiB for a million units of work. A source
    /// smaller than `LARGE` has the cap of one of that size.
    const FOR_A_BYTE_OF_A_LARGE_SOURCE: u64 = 140;
    const LARGE: u64 = 1_000_000;
    /// The price of a unit of `Block::size`. It pays for the passes and for Cranelift too.
    const OF_CODE: u64 = 128;
    /// The price of a search in a sorted list, or of a step of the interpreter.
    pub const A_LOOKUP: u64 = 4;

    pub fn for_source(bytes: usize) -> Self {
        let by_time = Self::FOR_ANY_SOURCE + Self::FOR_A_BYTE * bytes as u64;
        let by_memory = Self::FOR_A_BYTE_OF_A_LARGE_SOURCE * Self::LARGE.max(bytes as u64);
        Self { spent: 0, limit: by_time.min(by_memory) }
    }

    pub fn of_code(size: usize) -> u64 {
        Self::OF_CODE * size as u64
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent)
    }

    #[inline]
    pub fn charge(&mut self, work: u64) {
        self.spent += work;
    }

    pub fn charge_code(&mut self, size: usize) {
        self.charge(Self::of_code(size));
    }

    /// Refunds most of the charge for code that is replaced before it is compiled. An eighth stays, for tracing it.
    pub fn refund_code(&mut self, size: usize) {
        self.spent -= Self::of_code(size) / 8 * 7;
    }

    /// Lets a task spend at most this fraction of what is left.
    pub fn share<T>(&mut self, divisor: u64, task: impl FnOnce(&mut Self) -> T) -> T {
        let mut share = Self { limit: self.spent + self.left() / divisor, ..*self };
        let result = task(&mut share);
        self.spent = share.spent;
        result
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Budgets {
    /// Steps of the warm-up.
    pub warm_up: u64,
    /// The [`Work`] that the tracer may do, if it is to be less than the source allows.
    pub tracing: Option<u64>,
    /// The size of one region, by `Block::size`.
    pub region: usize,
    /// The largest graph that gets a general version too.
    pub general_version: usize,
    /// How often the first version may leave, or refuse to be entered, before a run turns to the general one.
    pub misses: u64,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { warm_up: 300_000, tracing: None, region: 6000, general_version: 100_000, misses: 2000 }
    }
}
