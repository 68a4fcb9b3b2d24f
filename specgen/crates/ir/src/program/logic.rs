//! The builder's flags and selects, simplified as they are made.

use super::{Builder, Lane, Prim, Ty, Var};

impl Builder {
    pub fn not(&mut self, flag: Var) -> Var {
        match self.definition(flag) {
            Some((Prim::Not, &[inner])) => inner,
            Some((Prim::Compare(cmp), &[a, b]))
                if matches!(self.ty(a), Ty::Int(_)) && self.settled(flag) == flag =>
            {
                self.compare(cmp.negated(), a, b)
            }
            _ => self.arithmetic(Prim::Not, &[self.settled(flag)]),
        }
    }

    /// Whether `flag` is made by `prim` from `part`, among others.
    fn includes(&self, flag: Var, prim: Prim, part: Var) -> bool {
        flag == part
            || self.definition(flag).is_some_and(|(by, args)| by == prim && args.contains(&part))
    }

    fn connect(&mut self, prim: Prim, neutral: Var, a: Var, b: Var) -> Var {
        let (a, b) = (self.settled(a), self.settled(b));
        let decides = |flag: Var| flag != neutral && self.value_of(flag).is_some();
        let (dual, decisive) =
            if prim == Prim::And { (Prim::Or, Var::FALSE) } else { (Prim::And, Var::TRUE) };
        let negates = |a: Var, b: Var| self.definition(a) == Some((Prim::Not, &[b]));
        let absorbs = |a: Var, b: Var| {
            b == neutral || decides(a) || self.includes(a, prim, b) || self.includes(b, dual, a)
        };
        if absorbs(a, b) {
            a
        } else if absorbs(b, a) {
            b
        } else if negates(a, b) || negates(b, a) {
            decisive
        } else {
            self.arithmetic(prim, &[a, b])
        }
    }

    pub fn and(&mut self, a: Var, b: Var) -> Var {
        self.connect(Prim::And, Var::TRUE, a, b)
    }

    pub fn or(&mut self, a: Var, b: Var) -> Var {
        self.connect(Prim::Or, Var::FALSE, a, b)
    }

    pub fn all(&mut self, flags: impl IntoIterator<Item = Var>) -> Var {
        flags.into_iter().fold(Var::TRUE, |all, flag| self.and(all, flag))
    }

    pub fn select(&mut self, condition: Var, then: Var, otherwise: Var) -> Var {
        let condition = self.settled(condition);
        match (condition, then, otherwise) {
            _ if condition == Var::TRUE || then == otherwise => then,
            (Var::FALSE, ..) => otherwise,
            _ if then == Var::TRUE || then == condition => self.or(condition, otherwise),
            (_, _, Var::FALSE) => self.and(condition, then),
            (_, Var::FALSE, _) => {
                let unless = self.not(condition);
                self.and(unless, otherwise)
            }
            (_, _, Var::TRUE) => {
                let unless = self.not(condition);
                self.or(unless, then)
            }
            _ => {
                let ty = self.ty(then).clone();
                self.prim(Prim::Select, &[condition, then, otherwise], vec![ty])[0]
            }
        }
    }

    pub fn select_lane(&mut self, condition: Var, then: Lane, otherwise: Lane) -> Lane {
        let value = match (then.valid, otherwise.valid) {
            (Var::FALSE, _) => otherwise.value,
            (_, Var::FALSE) => then.value,
            _ => self.select(condition, then.value, otherwise.value),
        };
        Lane { valid: self.select(condition, then.valid, otherwise.valid), value }
    }
}
