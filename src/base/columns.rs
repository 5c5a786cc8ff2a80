//! Between plain row structs and Arrow columns. A struct's field names are its table's column names.

use std::sync::Arc;

use anyhow::{Context, Result};
use chrono::{NaiveDate, TimeDelta};
use polars::prelude::{
    BooleanChunked, Column, DataFrame, DataType, IntoColumn, NewChunkedArray, Series,
};
use polars_arrow::array::{Array, BooleanArray, MutableBinaryViewArray, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use rayon::prelude::*;

use crate::base::keys::{KeyMap, key};

/// Text that many rows share.
pub type Name = Arc<str>;

/// Milliseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

const EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1970, 1, 1).unwrap();

pub trait ToColumn: Sized {
    fn array<'a>(values: impl ExactSizeIterator<Item = &'a Self>) -> Box<dyn Array>
    where
        Self: 'a;
}

pub trait FromColumn: Sized {
    /// `None` stands for null.
    fn read(column: &Column) -> Result<Vec<Option<Self>>>;

    fn for_null() -> Option<Self> {
        None
    }

    /// A quicker way than `read`, where there is one.
    fn read_full(_column: &Column) -> Option<Vec<Self>> {
        None
    }
}

pub trait ToFrame: Sized {
    fn frame(rows: &[Self]) -> Result<DataFrame>;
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

type ColumnOf<Row> = fn(&[Row]) -> Result<Column>;

pub fn frame_of<Row: Sync>(rows: &[Row], columns: &[ColumnOf<Row>]) -> Result<DataFrame> {
    let columns: Result<_> = columns.par_iter().map(|column| column(rows)).collect();
    Ok(DataFrame::new(rows.len(), columns?)?)
}

pub fn values<T: FromColumn>(frame: &DataFrame, name: &str) -> Result<Vec<T>> {
    let column = frame.column(name)?;
    if let Some(values) = T::read_full(column) {
        return Ok(values);
    }
    let read = T::read(column)?.into_iter();
    let filled: Option<_> = read.map(|value| value.or_else(T::for_null)).collect();
    filled.with_context(|| format!("column {name} has an empty cell"))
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
    let columns: Vec<_> = frame
        .into_columns()
        .into_par_iter()
        .map(change)
        .collect::<Result<_>>()?;
    Ok(DataFrame::new(
        columns.first().map_or(0, Column::len),
        columns,
    )?)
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
            fn frame(rows: &[Self]) -> anyhow::Result<polars::prelude::DataFrame> {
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

        impl $crate::base::columns::FromFrame for $row {
            const COLUMNS: &[&str] = &[$(stringify!($field)),*];

            fn rows(frame: &polars::prelude::DataFrame) -> anyhow::Result<Vec<Self>> {
                $(let mut $field = $crate::base::columns::values(frame, stringify!($field))?.into_iter();)*
                Ok(std::iter::from_fn(|| Some(Self { $($field: $field.next()?,)* })).collect())
            }
        }
    };
}

pub(crate) use {input_row, result_row};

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
            fn read(column: &Column) -> Result<Vec<Option<Self>>> {
                Ok(column.cast(&DataType::$dtype)?.$kind()?.iter().collect())
            }

            fn read_full(column: &Column) -> Option<Vec<Self>> {
                let cast = column.cast(&DataType::$dtype).ok().filter(|cast| cast.null_count() == 0)?;
                Some(cast.$kind().ok()?.data_views().collect::<Vec<_>>().concat())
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
        let days = values.map(|day| (*day - EPOCH).num_days() as i32);
        PrimitiveArray::from_vec(days.collect())
            .to(ArrowDataType::Date32)
            .boxed()
    }
}

impl<T: FromColumn> FromColumn for Option<T> {
    fn read(column: &Column) -> Result<Vec<Option<Self>>> {
        Ok(T::read(column)?.into_iter().map(Some).collect())
    }

    fn for_null() -> Option<Self> {
        Some(None)
    }

    fn read_full(column: &Column) -> Option<Vec<Self>> {
        T::read(column).ok()
    }
}

impl FromColumn for bool {
    fn read(column: &Column) -> Result<Vec<Option<Self>>> {
        Ok(column.cast(&DataType::Boolean)?.bool()?.iter().collect())
    }
}

impl FromColumn for String {
    fn read(column: &Column) -> Result<Vec<Option<Self>>> {
        Ok(column
            .cast(&DataType::String)?
            .str()?
            .iter()
            .map(|text| text.map(Self::from))
            .collect())
    }
}

impl FromColumn for Name {
    fn read(column: &Column) -> Result<Vec<Option<Self>>> {
        let (texts, mut known) = (column.cast(&DataType::String)?, KeyMap::<Self>::default());
        let mut shared = |text: &str| {
            known
                .entry(key(text))
                .or_insert_with(|| text.into())
                .clone()
        };
        Ok(texts
            .str()?
            .iter()
            .map(|text| text.map(&mut shared))
            .collect())
    }
}

impl FromColumn for Timestamp {
    fn read_full(column: &Column) -> Option<Vec<Self>> {
        Some(i64::read_full(column)?.into_iter().map(Self).collect())
    }

    fn read(column: &Column) -> Result<Vec<Option<Self>>> {
        Ok(i64::read(column)?
            .into_iter()
            .map(|ms| ms.map(Self))
            .collect())
    }
}

impl FromColumn for NaiveDate {
    fn read(column: &Column) -> Result<Vec<Option<Self>>> {
        let date = |days: i32| EPOCH.checked_add_signed(TimeDelta::days(days.into()));
        Ok(i32::read(&column.cast(&DataType::Date)?)?
            .into_iter()
            .map(|days| date(days?))
            .collect())
    }
}
