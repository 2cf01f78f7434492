//! LLVM's instructions, by their names in its text. Outside a function they give constants.

use std::fmt::{self, Display, Write};

use crate::translator::Translator;
use crate::types::{Kind, Type};
use crate::values::Value;
use crate::{Result, fold};

/// The items, with commas between them.
pub fn list<T: Display>(items: &[T]) -> impl Display {
    fmt::from_fn(move |f| {
        let separators = std::iter::once("").chain(std::iter::repeat(", "));
        separators.zip(items).try_for_each(|(separator, item)| write!(f, "{separator}{item}"))
    })
}

impl Translator<'_> {
    /// Adds an instruction that has no result.
    pub fn statement(&mut self, text: fmt::Arguments) -> Result<Value> {
        let code = &mut self.body()?.code;
        let start = code.len();
        _ = writeln!(code, "{text}");
        let cost = code.len() - start;
        self.spend(cost as u64).map(|()| Value::nothing())
    }

    pub fn instruction(&mut self, ty: &Type, text: fmt::Arguments) -> Result<Value> {
        if let Kind::Void = ty.kind {
            return self.statement(text);
        }
        self.spend_on_scalars(ty)?;
        let (id, body) = (self.result, self.body()?);
        body.registers += 1;
        let register = format!("%id{id}.{}", body.registers);
        self.statement(format_args!("{register} = {text}"))?;
        Ok(Value::text(ty, register))
    }

    /// Flags may follow the name in `op`.
    pub fn binary(&mut self, op: &str, x: &Value, y: &Value) -> Result<Value> {
        y.ty.expect(&x.ty)?;
        let is_comparison = op.starts_with("icmp") || op.starts_with("fcmp");
        let ty = if is_comparison { Type::bool().with_lanes(x.ty.lanes()) } else { x.ty.clone() };
        if self.body.is_none() {
            return fold::lanes(&ty, [x, y], |[a, b]| fold::binary(op, x.ty.bits(), a, b));
        }
        self.instruction(&ty, format_args!("{op} {x}, {}", y.bare()))
    }

    pub fn binary_constant(&mut self, op: &str, x: &Value, bits: u64) -> Result<Value> {
        self.binary(op, x, &Value::splat(&x.ty, bits))
    }

    pub fn cast(&mut self, op: &str, x: &Value, ty: &Type) -> Result<Value> {
        ensure!(op == "bitcast" || x.ty.lanes() == ty.lanes(), "{} cannot become {ty}", x.ty);
        if x.ty == *ty {
            Ok(Value { ty: ty.clone(), form: x.form.clone() })
        } else if self.body.is_some() {
            self.instruction(ty, format_args!("{op} {x} to {ty}"))
        } else {
            Ok(fold::cast(op, x, ty)
                .unwrap_or_else(|| Value::text(ty, format!("{op} ({x} to {ty})"))))
        }
    }

    /// Gives an integer another width.
    pub fn resize(&mut self, x: Value, ty: &Type, signed: bool) -> Result<Value> {
        ensure!(x.ty.is_int() && ty.is_int(), "{} cannot become {ty}", x.ty);
        let extend = if signed { "sext" } else { "zext" };
        self.cast(if ty.bits() < x.ty.bits() { "trunc" } else { extend }, &x, ty)
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
        no.ty.expect(&yes.ty)?;
        let fits = condition.ty.is_bool() && [1, yes.ty.lanes()].contains(&condition.ty.lanes());
        ensure!(fits, "{} cannot choose between values of {}", condition.ty, yes.ty);
        match condition.as_bits() {
            Some(bits) => Ok(if bits == 0 { no } else { yes }.clone()),
            None if self.body.is_none() => {
                fold::lanes(&yes.ty, [condition, yes, no], |[c, a, b]| Some([b, a][c as usize]))
            }
            None => self.instruction(&yes.ty, format_args!("select {condition}, {yes}, {no}")),
        }
    }

    pub fn extract(&mut self, whole: &Value, index: u64) -> Result<Value> {
        let ty = whole.ty.member(index)?;
        if let Some(member) = whole.constant_member(index) {
            Ok(member)
        } else if whole.ty.is_aggregate() {
            self.spend_on_scalars(&whole.ty)?;
            self.instruction(ty, format_args!("extractvalue {whole}, {index}"))
        } else {
            self.instruction(ty, format_args!("extractelement {whole}, i32 {index}"))
        }
    }

    pub fn insert(&mut self, whole: &Value, index: u64, member: &Value) -> Result<Value> {
        let ty = &whole.ty;
        member.ty.expect(ty.member(index)?)?;
        if self.body.is_none() {
            let mut members = self.members(whole)?;
            members[index as usize] = member.clone();
            Ok(Value::composite(ty, members))
        } else if ty.is_aggregate() {
            self.instruction(ty, format_args!("insertvalue {whole}, {member}, {index}"))
        } else {
            self.instruction(ty, format_args!("insertelement {whole}, {member}, i32 {index}"))
        }
    }

    /// A value that is no composite is its own only member.
    pub fn members(&mut self, whole: &Value) -> Result<Vec<Value>> {
        if whole.ty.depth == 0 {
            return Ok(vec![whole.clone()]);
        }
        self.spend(whole.ty.member_count() * size_of::<Value>() as u64)?;
        (0..whole.ty.member_count()).map(|index| self.extract(whole, index)).collect()
    }

    /// The opposite of [`members`](Self::members).
    pub fn compose(&mut self, ty: &Type, members: Vec<Value>) -> Result<Value> {
        if let (0, [only]) = (ty.depth, &members[..]) {
            return only.ty.expect(ty).map(|()| only.clone());
        }
        let fits = ty.depth > 0 && members.len() as u64 == ty.member_count();
        ensure!(fits, "{ty} does not have {} members", members.len());
        let mut places = members.iter().zip(0..);
        if self.body.is_some() {
            return places.try_fold(Value::zero(ty), |whole, (it, at)| self.insert(&whole, at, it));
        }
        places.try_for_each(|(member, index)| member.ty.expect(ty.member(index)?))?;
        Ok(Value::composite(ty, members))
    }

    /// `symbol` has its `@`.
    pub fn call(&mut self, symbol: &str, result: &Type, arguments: &[Value]) -> Result<Value> {
        self.instruction(
            result,
            format_args!("call spir_func {result} {symbol}({})", list(arguments)),
        )
    }

    /// Calls an intrinsic that is overloaded on its first argument.
    pub fn intrinsic(&mut self, name: &str, result: &Type, arguments: &[Value]) -> Result<Value> {
        let ty = &arguments[0].ty;
        let lanes = if ty.lanes() > 1 { format!("v{}", ty.lanes()) } else { String::new() };
        let kind = if ty.is_float() { 'f' } else { 'i' };
        let symbol = format!("@llvm.{name}.{lanes}{kind}{}", ty.bits());
        // LLVM declares an intrinsic at its first call.
        self.instruction(result, format_args!("call {result} {symbol}({})", list(arguments)))
    }

    /// Joins the lanes of a vector with a binary operation.
    pub fn reduce(&mut self, op: &str, vector: &Value) -> Result<Value> {
        ensure!(vector.ty.lanes() > 1, "{} is no vector", vector.ty);
        let lanes = self.members(vector)?;
        lanes[1..].iter().try_fold(lanes[0].clone(), |sum, lane| self.binary(op, &sum, lane))
    }
}
