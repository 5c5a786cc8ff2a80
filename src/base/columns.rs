//! Between plain row structs and Arrow columns. A struct's field names are its table's column names.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use polars::prelude::{
    BooleanChunked, Column, DataFrame, DataType, IntoColumn, NewChunkedArray, Series,
};
use polars_arrow::array::{Array, BooleanArray, MutableBinaryViewArray, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use rayon::prelude::*;

use crate::base::keys::{KeyMap, key};

/// Text that many rows share.
pub type Name = Arc<str>;

/// Makes the name for each text once, and shares it.
#[derive(Default)]
pub struct Interner(KeyMap<Name>);

impl Interner {
    pub fn get(&mut self, text: &str, name: impl FnOnce() -> Name) -> Name {
        self.0.entry(key(text)).or_insert_with(name).clone()
    }
}

/// Milliseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

pub trait ToColumn: Sized {
    fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array>
    where
        Self: 'a;
}

pub trait FromColumn: Sized {
    /// `None` stands for null.
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>>;

    /// A null is an error, unless the type is an `Option`.
    fn all(column: &Column) -> Result<Vec<Self>> {
        let filled: Option<_> = Self::with_nulls(column)?.into_iter().collect();
        filled.with_context(|| has_null(column))
    }
}

fn has_null(column: &Column) -> String {
    format!("column {} has an empty cell", column.name())
}

pub trait ToFrame: Sized {
    fn frame_of_all(rows: &[&Self]) -> Result<DataFrame>;

    fn frame(rows: &[Self]) -> Result<DataFrame> {
        Self::frame_of_all(&Vec::from_iter(rows))
    }
}

pub trait FromFrame: Sized {
    const COLUMNS: &[&str];

    fn rows(frame: &DataFrame) -> Result<Vec<Self>>;
}

pub fn column<'a, T: ToColumn + 'a>(
    name: &str,
    values: impl ExactSizeIterator<Item = &'a T>,
) -> Result<Column> {
    Ok(Series::from_arrow(name.into(), T::array(values))?.into_column())
}

type ColumnOf<Row> = fn(&[&Row]) -> Result<Column>;

pub fn frame_of<Row: Sync>(rows: &[&Row], columns: &[ColumnOf<Row>]) -> Result<DataFrame> {
    let columns: Result<_> = columns.par_iter().map(|column| column(rows)).collect();
    Ok(DataFrame::new(rows.len(), columns?)?)
}

pub fn values<T: FromColumn>(frame: &DataFrame, name: &str) -> Result<Vec<T>> {
    T::all(frame.column(name)?)
}

/// Adds a column, or replaces the one of that name.
pub fn set_column<'a, T: ToColumn + 'a>(
    frame: &mut DataFrame,
    name: &str,
    values: impl ExactSizeIterator<Item = &'a T>,
) -> Result<()> {
    frame.with_column(column(name, values)?)?;
    Ok(())
}

/// The same, with one text in every row.
pub fn fill_column(frame: &mut DataFrame, name: &str, text: &str) -> Result<()> {
    frame.with_column(Column::new(name.into(), vec![text; frame.height()]))?;
    Ok(())
}

/// Appends rows. A frame with none need not have the other's columns.
pub fn stack(all: &mut DataFrame, more: DataFrame) -> Result<()> {
    if all.height() == 0 {
        *all = more;
    } else if more.height() > 0 {
        all.vstack_mut_owned(more)?;
    }
    Ok(())
}

/// `keep` has one flag for each row.
pub fn keep_rows(frame: &DataFrame, keep: impl Iterator<Item = bool>) -> Result<DataFrame> {
    Ok(frame.filter(&BooleanChunked::from_iter_values("keep".into(), keep))?)
}

/// A column at a time on each core, so that the frame is never held twice.
pub fn map_columns(
    frame: DataFrame,
    change: impl Fn(Column) -> Result<Column> + Send + Sync,
) -> Result<DataFrame> {
    let changed = frame.into_columns().into_par_iter().map(change);
    let columns: Vec<_> = changed.collect::<Result<_>>()?;
    let height = columns.first().map_or(0, Column::len);
    Ok(DataFrame::new(height, columns)?)
}

/// Polars would otherwise copy a frame of several pieces for each query.
pub fn in_one_piece(frame: DataFrame) -> Result<DataFrame> {
    map_columns(frame, |column| Ok(column.rechunk()))
}

/// Declares a struct whose rows become a frame.
macro_rules! input_row {
    ($(#[$meta:meta])* $vis:vis struct $row:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$meta])* $vis struct $row { $($(#[$doc])* pub $field: $kind,)* }

        impl $crate::base::columns::ToFrame for $row {
            fn frame_of_all(rows: &[&Self]) -> anyhow::Result<polars::prelude::DataFrame> {
                $crate::base::columns::frame_of(rows, &[
                    $(|rows| $crate::base::columns::column(stringify!($field), rows.iter().map(|row| &row.$field)),)*
                ])
            }
        }
    };
}

/// Declares a struct that is read from a query's result.
macro_rules! result_row {
    ($(#[$meta:meta])* $vis:vis struct $row:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$meta])* $vis struct $row { $($(#[$doc])* pub $field: $kind,)* }
        $crate::base::columns::result_row!(@read $row: $($field),*);
    };
    (@read $row:ident: $($field:ident),*) => {
        impl $crate::base::columns::FromFrame for $row {
            const COLUMNS: &[&str] = &[$(stringify!($field)),*];

            fn rows(frame: &polars::prelude::DataFrame) -> anyhow::Result<Vec<Self>> {
                $(let mut $field = $crate::base::columns::values(frame, stringify!($field))?.into_iter();)*
                Ok(std::iter::from_fn(|| Some(Self { $($field: $field.next()?,)* })).collect())
            }
        }
    };
}

/// Declares a struct that goes both ways.
macro_rules! table_row {
    ($(#[$meta:meta])* $vis:vis struct $row:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }) => {
        $crate::base::columns::input_row! { $(#[$meta])* $vis struct $row { $($(#[$doc])* $field: $kind,)* } }
        $crate::base::columns::result_row!(@read $row: $($field),*);
    };
}

/// Declares an enum, with the text that stands for each variant in a column.
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $kind:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$meta])* $vis enum $kind { $($(#[$doc])* $variant,)* }

        impl $kind {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

pub(crate) use {input_row, named_enum, result_row, table_row};

macro_rules! numbers {
    ($($kind:ident as $dtype:ident),*) => {$(
        impl ToColumn for $kind {
            fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
                PrimitiveArray::from_vec(values.copied().collect()).boxed()
            }
        }

        impl ToColumn for Option<$kind> {
            fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
                values.copied().collect::<PrimitiveArray<$kind>>().boxed()
            }
        }

        impl FromColumn for $kind {
            fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
                Ok(column.cast(&DataType::$dtype)?.$kind()?.iter().collect())
            }

            fn all(column: &Column) -> Result<Vec<Self>> {
                let cast = column.cast(&DataType::$dtype)?;
                ensure!(cast.null_count() == 0, has_null(column));
                Ok(cast.$kind()?.data_views().collect::<Vec<_>>().concat())
            }
        }
    )*};
}

numbers!(i32 as Int32, i64 as Int64, f64 as Float64);

macro_rules! texts {
    ($($kind:ty),*) => {$(
        impl ToColumn for $kind {
            fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
                MutableBinaryViewArray::<str>::from_values_iter(values).freeze().boxed()
            }
        }
    )*};
}

texts!(Name, String, &'static str);

impl ToColumn for Option<Name> {
    fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
        MutableBinaryViewArray::<str>::from_iterator(values.map(Option::as_deref))
            .freeze()
            .boxed()
    }
}

impl ToColumn for bool {
    fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
        BooleanArray::from_slice(values.copied().collect::<Vec<_>>()).boxed()
    }
}

impl ToColumn for Timestamp {
    fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
        let kind = ArrowDataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into()));
        PrimitiveArray::from_vec(values.map(|at| at.0).collect())
            .to(kind)
            .boxed()
    }
}

impl ToColumn for NaiveDate {
    fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array> {
        let days = values.map(|day| day.to_epoch_days());
        PrimitiveArray::from_vec(days.collect())
            .to(ArrowDataType::Date32)
            .boxed()
    }
}

impl<T: FromColumn> FromColumn for Option<T> {
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
        Ok(T::with_nulls(column)?.into_iter().map(Some).collect())
    }

    fn all(column: &Column) -> Result<Vec<Self>> {
        T::with_nulls(column)
    }
}

impl FromColumn for bool {
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
        Ok(column.cast(&DataType::Boolean)?.bool()?.iter().collect())
    }
}

fn texts<T>(column: &Column, mut own: impl FnMut(&str) -> T) -> Result<Vec<Option<T>>> {
    let cast = column.cast(&DataType::String)?;
    Ok(cast.str()?.iter().map(|text| text.map(&mut own)).collect())
}

impl FromColumn for String {
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
        texts(column, str::to_owned)
    }
}

impl FromColumn for Name {
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
        let mut known = Interner::default();
        texts(column, |text| known.get(text, || text.into()))
    }
}

impl FromColumn for Timestamp {
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
        let each = i64::with_nulls(column)?.into_iter();
        Ok(each.map(|ms| ms.map(Self)).collect())
    }

    fn all(column: &Column) -> Result<Vec<Self>> {
        Ok(i64::all(column)?.into_iter().map(Self).collect())
    }
}

impl FromColumn for NaiveDate {
    fn with_nulls(column: &Column) -> Result<Vec<Option<Self>>> {
        let each = i32::with_nulls(&column.cast(&DataType::Date)?)?.into_iter();
        Ok(each.map(|days| Self::from_epoch_days(days?)).collect())
    }
}
