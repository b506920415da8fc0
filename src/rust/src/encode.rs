//! Results on their way to R, built with [`record!`] or serialised with [`encode`]. The mapping is
//! the inverse of that in `decode`.

use extendr_ffi::{
    LOGICAL, R_NamesSymbol, R_NilValue, REAL, Rf_allocVector, Rf_mkCharLenCE, Rf_protect,
    Rf_setAttrib, Rf_unprotect, SET_STRING_ELT, SET_VECTOR_ELT, SEXP, SEXPTYPE, cetype_t,
};
use serde::de::value::Error;
use serde::ser::{self, Error as _, Impossible, Serialize};

/// A tree that becomes one R object. An `Robj` for each part costs more than a small fit does.
pub enum Value {
    Null,
    Logical(bool),
    Double(f64),
    Doubles(Vec<f64>),
    Strings(Vec<&'static str>),
    List(Vec<Value>),
    Record(Vec<(&'static str, Value)>),
}

/// A [`Value::Record`], from `name = value` pairs.
macro_rules! record {
    ($($name:ident = $value:expr),* $(,)?) => {
        $crate::encode::Value::Record(vec![$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use record;

/// Any derived `Serialize` type without maps, run-time strings or tuple variants.
pub fn encode(value: &impl Serialize) -> Value {
    value.serialize(Encoder).expect("the type has an R form")
}

/// Pairs as a record of two columns.
pub fn encode_pairs(
    names: [&'static str; 2],
    pairs: impl IntoIterator<Item = (f64, f64)>,
) -> Value {
    let (first, second): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
    Value::Record(vec![(names[0], first.into()), (names[1], second.into())])
}

macro_rules! convert_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
convert_from!(bool => Logical, f64 => Double, Vec<f64> => Doubles, Vec<Value> => List);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Value {
    pub fn count_doubles(&self) -> usize {
        match self {
            Self::Null | Self::Logical(_) | Self::Double(_) | Self::Strings(_) => 1,
            Self::Doubles(values) => values.len(),
            Self::List(items) => items.iter().map(Self::count_doubles).sum(),
            Self::Record(fields) => fields.iter().map(|field| field.1.count_doubles()).sum(),
        }
    }

    /// The value as an unprotected R object. Call it only on R's thread. These frames own nothing,
    /// so R may jump out of them if it cannot allocate.
    pub unsafe fn allocate(&self) -> SEXP {
        // SAFETY: each vector is written within its length, and is protected during allocations.
        unsafe {
            match self {
                Self::Null => R_NilValue,
                Self::Logical(value) => {
                    let vector = Rf_allocVector(SEXPTYPE::LGLSXP, 1);
                    *LOGICAL(vector) = i32::from(*value);
                    vector
                }
                Self::Double(value) => allocate_doubles(&[*value]),
                Self::Doubles(values) => allocate_doubles(values),
                Self::Strings(texts) => allocate_strings(texts.iter().copied()),
                Self::List(items) => allocate_list(items.iter()),
                Self::Record(fields) => {
                    let list = Rf_protect(allocate_list(fields.iter().map(|field| &field.1)));
                    let names = Rf_protect(allocate_strings(fields.iter().map(|field| field.0)));
                    Rf_setAttrib(list, R_NamesSymbol, names);
                    Rf_unprotect(2);
                    list
                }
            }
        }
    }
}

unsafe fn allocate_doubles(values: &[f64]) -> SEXP {
    // SAFETY: the vector has this length.
    unsafe {
        let vector = Rf_allocVector(SEXPTYPE::REALSXP, values.len() as isize);
        if !values.is_empty() {
            REAL(vector).copy_from(values.as_ptr(), values.len());
        }
        vector
    }
}

unsafe fn allocate_strings<'a>(texts: impl ExactSizeIterator<Item = &'a str>) -> SEXP {
    // SAFETY: the vector has this length, and is protected while its elements are allocated.
    unsafe {
        let vector = Rf_protect(Rf_allocVector(SEXPTYPE::STRSXP, texts.len() as isize));
        for (index, text) in (0..).zip(texts) {
            let text = Rf_mkCharLenCE(text.as_ptr().cast(), text.len() as i32, cetype_t::CE_UTF8);
            SET_STRING_ELT(vector, index, text);
        }
        Rf_unprotect(1);
        vector
    }
}

unsafe fn allocate_list<'a>(items: impl ExactSizeIterator<Item = &'a Value>) -> SEXP {
    // SAFETY: the list has this length, and is protected while its elements are allocated.
    unsafe {
        let list = Rf_protect(Rf_allocVector(SEXPTYPE::VECSXP, items.len() as isize));
        for (index, item) in (0..).zip(items) {
            SET_VECTOR_ELT(list, index, item.allocate());
        }
        Rf_unprotect(1);
        list
    }
}

type Result<T = Value> = std::result::Result<T, Error>;
type Name = &'static str;

struct Encoder;

/// Defines each `Serializer` method from its arguments, return type and result.
macro_rules! serialize {
    ($($method:ident($($name:tt: $kind:ty),*) -> $output:ty = $result:expr;)*) => {$(
        fn $method(self, $($name: $kind),*) -> Result<$output> {
            $result
        }
    )*};
    ($($method:ident: $kind:ty),*) => {
        serialize!($($method(value: $kind) -> Value = Ok(Value::Double(value as f64));)*);
    };
}

type Unsupported = Impossible<Value, Error>;

impl ser::Serializer for Encoder {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Sequence;
    type SerializeTuple = Sequence;
    type SerializeStruct = Fields;
    type SerializeStructVariant = Fields;
    type SerializeTupleStruct = Unsupported;
    type SerializeTupleVariant = Unsupported;
    type SerializeMap = Unsupported;

    serialize!(
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_u8: u8,
        serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_f32: f32
    );
    serialize! {
        serialize_f64(value: f64) -> Value = Ok(value.into());
        serialize_bool(value: bool) -> Value = Ok(value.into());
        serialize_none() -> Value = Ok(Value::Null);
        serialize_unit() -> Value = Ok(Value::Null);
        serialize_unit_struct(_: Name) -> Value = Ok(Value::Null);
        serialize_unit_variant(_: Name, _: u32, variant: Name) -> Value = Ok(Value::Strings(vec![variant]));
        serialize_seq(_: Option<usize>) -> Sequence = Ok(Sequence::default());
        serialize_tuple(_: usize) -> Sequence = Ok(Sequence::default());
        serialize_struct(_: Name, _: usize) -> Fields = Ok(Fields::default());
        serialize_struct_variant(_: Name, _: u32, variant: Name, _: usize) -> Fields =
            Ok(Fields { variant, fields: Vec::new() });
        serialize_char(_: char) -> Value = Err(Error::custom("char"));
        serialize_str(_: &str) -> Value = Err(Error::custom("string"));
        serialize_bytes(_: &[u8]) -> Value = Err(Error::custom("bytes"));
        serialize_map(_: Option<usize>) -> Unsupported = Err(Error::custom("map"));
        serialize_tuple_struct(name: Name, _: usize) -> Unsupported = Err(Error::custom(name));
        serialize_tuple_variant(name: Name, _: u32, _: Name, _: usize) -> Unsupported = Err(Error::custom(name));
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result {
        Ok(Value::Record(vec![(variant, value.serialize(self)?)]))
    }
}

/// A double vector as long as every element is a number, and otherwise a list.
#[derive(Default)]
struct Sequence {
    doubles: Vec<f64>,
    items: Vec<Value>,
}

impl ser::SerializeSeq for Sequence {
    type Ok = Value;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        match value.serialize(Encoder)? {
            Value::Double(value) if self.items.is_empty() => self.doubles.push(value),
            item => self
                .items
                .extend(self.doubles.drain(..).map(Value::Double).chain([item])),
        }
        Ok(())
    }

    fn end(self) -> Result {
        Ok(if self.items.is_empty() {
            self.doubles.into()
        } else {
            self.items.into()
        })
    }
}

impl ser::SerializeTuple for Sequence {
    type Ok = Value;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        ser::SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Result {
        ser::SerializeSeq::end(self)
    }
}

#[derive(Default)]
struct Fields {
    variant: Name,
    fields: Vec<(Name, Value)>,
}

impl ser::SerializeStruct for Fields {
    type Ok = Value;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<()> {
        self.fields.push((name, value.serialize(Encoder)?));
        Ok(())
    }

    fn end(self) -> Result {
        Ok(Value::Record(self.fields))
    }
}

impl ser::SerializeStructVariant for Fields {
    type Ok = Value;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<()> {
        ser::SerializeStruct::serialize_field(self, name, value)
    }

    fn end(self) -> Result {
        Ok(Value::Record(vec![(
            self.variant,
            Value::Record(self.fields),
        )]))
    }
}
