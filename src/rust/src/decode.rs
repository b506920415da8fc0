//! A serde deserialiser for R lists.
//!
//! A struct is a named list, in which NULL means absent. A sequence is a vector or a list. An enum
//! is a string, or `list(variant = payload)`. R has checked what users pass, so an error here means
//! a fault in the package or a damaged fit.
//!
//! It reads R's memory directly, because an `Robj` for each field costs more than a small fit does.

use std::ffi::CStr;

use extendr_api::prelude::*;
use extendr_ffi::{
    INTEGER, LOGICAL, R_CHAR, R_NamesSymbol, REAL, Rf_getAttrib, SEXP, SEXPTYPE, STRING_ELT,
    TYPEOF, VECTOR_ELT, XLENGTH,
};
use serde::de::value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

type Result<T> = std::result::Result<T, Error>;

/// The result may borrow from `list`.
pub fn decode<'a, T: Deserialize<'a>>(list: &'a List) -> Result<T> {
    // SAFETY: `list` protects everything below it for `'a`.
    T::deserialize(unsafe { Node::new(list.get()) })
}

/// An R object, or one element of a vector, that is protected for `'a`.
#[derive(Clone, Copy)]
enum Node<'a> {
    Null,
    Logicals(&'a [i32]),
    Integers(&'a [i32]),
    Doubles(&'a [f64]),
    String(&'a str),
    Strings(SEXP),
    List(SEXP),
    Unsupported,
}

impl<'a> Node<'a> {
    /// `object` must stay protected for `'a`, and this must be R's thread.
    unsafe fn new(object: SEXP) -> Self {
        // SAFETY: each accessor matches the type. An empty vector's pointer need not be aligned.
        unsafe {
            let length = || XLENGTH(object) as usize;
            match TYPEOF(object) {
                SEXPTYPE::NILSXP => Self::Null,
                SEXPTYPE::LGLSXP | SEXPTYPE::INTSXP | SEXPTYPE::REALSXP if length() == 0 => {
                    Self::Doubles(&[])
                }
                SEXPTYPE::LGLSXP => {
                    Self::Logicals(std::slice::from_raw_parts(LOGICAL(object), length()))
                }
                SEXPTYPE::INTSXP => {
                    Self::Integers(std::slice::from_raw_parts(INTEGER(object), length()))
                }
                SEXPTYPE::REALSXP => {
                    Self::Doubles(std::slice::from_raw_parts(REAL(object), length()))
                }
                SEXPTYPE::STRSXP if length() == 1 => Self::Strings(object).get_element(0),
                SEXPTYPE::STRSXP => Self::Strings(object),
                SEXPTYPE::VECSXP => Self::List(object),
                _ => Self::Unsupported,
            }
        }
    }

    fn get_length(self) -> usize {
        match self {
            Self::Null | Self::Unsupported => 0,
            Self::Logicals(values) | Self::Integers(values) => values.len(),
            Self::Doubles(values) => values.len(),
            Self::String(_) => 1,
            // SAFETY: a protected vector.
            Self::Strings(vector) | Self::List(vector) => unsafe { XLENGTH(vector) as usize },
        }
    }

    fn get_element(self, index: usize) -> Self {
        assert!(index < self.get_length());
        match self {
            Self::Logicals(values) => Self::Logicals(&values[index..=index]),
            Self::Integers(values) => Self::Integers(&values[index..=index]),
            Self::Doubles(values) => Self::Doubles(&values[index..=index]),
            // SAFETY: `index` is within a protected character vector.
            Self::Strings(vector) => {
                unsafe { CStr::from_ptr(R_CHAR(STRING_ELT(vector, index as isize))) }
                    .to_str()
                    .map_or(Self::Unsupported, Self::String)
            }
            // SAFETY: `index` is within a protected list.
            Self::List(list) => unsafe { Self::new(VECTOR_ELT(list, index as isize)) },
            Self::Null | Self::String(_) | Self::Unsupported => self,
        }
    }

    fn iterate_elements(self) -> impl Iterator<Item = Self> {
        (0..self.get_length()).map(move |index| self.get_element(index))
    }

    fn iterate_fields(self) -> MapDeserializer<'a, impl Iterator<Item = (Self, Self)>, Error> {
        let names = match self {
            // SAFETY: a protected list protects its names.
            Self::List(list) => unsafe { Self::new(Rf_getAttrib(list, R_NamesSymbol)) },
            _ => Self::Null,
        };
        let fields = names.iterate_elements().zip(self.iterate_elements());
        MapDeserializer::new(fields.filter(|(_, value)| !matches!(value, Self::Null)))
    }
}

impl<'a> IntoDeserializer<'a, Error> for Node<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Node<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Logicals(&[value]) => visitor.visit_bool(value == 1),
            Self::Integers(&[value]) => visitor.visit_i32(value),
            // R holds counts as doubles, and a float field accepts an integer.
            Self::Doubles(&[value]) if (value as i64 as f64).to_bits() == value.to_bits() => {
                visitor.visit_i64(value as i64)
            }
            Self::Doubles(&[value]) => visitor.visit_f64(value),
            Self::String(text) => visitor.visit_borrowed_str(text),
            Self::List(_) => visitor.visit_map(self.iterate_fields()),
            Self::Unsupported => Err(Error::custom("a field has an unsupported type")),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Doubles(values) => visitor.visit_borrowed_bytes(bytemuck::cast_slice(values)),
            _ => Err(Error::custom("a field must be a double vector")),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        SeqDeserializer::new(self.iterate_elements()).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self {
            Self::String(name) => visitor.visit_enum(name.into_deserializer()),
            _ => visitor.visit_enum(MapAccessDeserializer::new(self.iterate_fields())),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct
        tuple_struct map struct identifier
    }
}
