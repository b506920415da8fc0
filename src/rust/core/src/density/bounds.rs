//! Sides and bounds of the real line, and reflection at bounds.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Lower, Self::Upper];

    pub fn sign(self) -> f64 {
        [-1.0, 1.0][self as usize]
    }

    pub fn opposite(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

/// A map from t to a point whose mass is reflected onto t.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    offset: f64,
    /// -1 after an odd number of reflections, else 1.
    pub slope: f64,
    /// The side of the bounds on which the image lies, or `None` for the identity.
    pub side: Option<Side>,
}

impl Image {
    pub fn apply(self, t: f64) -> f64 {
        self.offset + self.slope * t
    }
}

impl Bounds {
    pub const NONE: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
    };
    /// The identity element of [`Self::unite`].
    pub const EMPTY: Self = Self {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
    };

    pub fn contains(self, t: f64) -> bool {
        self.low <= t && t <= self.high
    }

    pub fn clamp(self, t: f64) -> f64 {
        t.clamp(self.low, self.high)
    }

    pub fn get_end(self, side: Side) -> f64 {
        [self.low, self.high][side as usize]
    }

    /// The convex hull of both intervals.
    pub fn unite(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// Every image that has mass, if mass extends `radius` past the bounds.
    pub fn list_images(self, radius: f64) -> Vec<Image> {
        let width = self.high - self.low;
        let mut images = vec![Image {
            offset: 0.0,
            slope: 1.0,
            side: None,
        }];
        for side in Side::BOTH
            .into_iter()
            .filter(|&side| self.get_end(side).is_finite())
        {
            for reflection_count in 1..=((radius / width).ceil() as usize).max(1) {
                let odd = (reflection_count % 2) as f64;
                let period_shift = match reflection_count / 2 {
                    0 => 0.0,
                    periods => side.sign() * 2.0 * periods as f64 * width,
                };
                images.push(Image {
                    offset: period_shift + odd * 2.0 * self.get_end(side),
                    slope: 1.0 - 2.0 * odd,
                    side: Some(side),
                });
            }
        }
        images
    }

    /// The point within the bounds onto which `t` is reflected.
    pub fn reflect(self, mut t: f64) -> f64 {
        while !self.contains(t) && t.is_finite() {
            let end = self.clamp(t);
            t = end + (end - t);
        }
        t
    }
}
