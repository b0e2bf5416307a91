//! What the server tells drivers about itself. JDBC fails on a key that is missing, or of another width.

use std::collections::BTreeMap;

use arrow_flight::error::Result;
use arrow_flight::sql::SqlInfo::*;
use arrow_flight::sql::metadata::{SqlInfoData, SqlInfoDataBuilder};
use arrow_flight::sql::{SqlInfo, SqlNullOrdering, SqlSupportedCaseSensitivity, SqlSupportedTransaction};

const TEXTS: &[(SqlInfo, &str)] = &[
    (FlightSqlServerName, "Leeway"),
    (FlightSqlServerVersion, env!("CARGO_PKG_VERSION")),
    (FlightSqlServerArrowVersion, arrow::ARROW_VERSION),
    (SqlIdentifierQuoteChar, "\""),
    (SqlSearchStringEscape, "\\"),
    (SqlExtraNameCharacters, ""),
    (SqlSchemaTerm, "schema"),
    (SqlProcedureTerm, "procedure"),
    (SqlCatalogTerm, "catalog"),
];

const SUPPORTED: &[SqlInfo] = &[
    FlightSqlServerSql,
    FlightSqlServerSubstrait,
    FlightSqlServerCancel,
    FlightSqlServerBulkIngestion,
    SqlAllTablesAreSelectable,
    SqlSupportsColumnAliasing,
    SqlNullPlusNullIsNull,
    SqlSupportsTableCorrelationNames,
    SqlSupportsExpressionsInOrderBy,
    SqlSupportsOrderByUnrelated,
    SqlSupportsLikeEscapeClause,
    SqlCatalogAtStart,
    SqlCorrelatedSubqueriesSupported,
];

const UNSUPPORTED: &[SqlInfo] = &[
    FlightSqlServerReadOnly,
    FlightSqlServerIngestTransactionsSupported,
    SqlDdlCatalog,
    SqlDdlSchema,
    SqlDdlTable,
    SqlSupportsDifferentTableCorrelationNames,
    SqlSupportsNonNullableColumns,
    SqlSupportsIntegrityEnhancementFacility,
    SqlSelectForUpdateSupported,
    SqlStoredProceduresSupported,
    SqlMaxRowSizeIncludesBlobs,
    SqlTransactionsSupported,
    SqlDataDefinitionCausesTransactionCommit,
    SqlDataDefinitionsInTransactionsIgnored,
    SqlBatchUpdatesSupported,
    SqlSavepointsSupported,
    SqlNamedParametersSupported,
    SqlLocatorsUpdateCopy,
    SqlStoredFunctionsUsingCallSyntaxSupported,
];

/// Values of the protocol's enums, and bit masks of them.
const CODES: &[(SqlInfo, i32)] = &[
    (FlightSqlServerTransaction, SqlSupportedTransaction::None as i32),
    (FlightSqlServerStatementTimeout, 0),
    (FlightSqlServerTransactionTimeout, 0),
    // The protocol has no value for "case matters".
    (SqlIdentifierCase, SqlSupportedCaseSensitivity::SqlCaseSensitivityUnknown as i32),
    (SqlQuotedIdentifierCase, SqlSupportedCaseSensitivity::SqlCaseSensitivityUnknown as i32),
    (SqlInfo::SqlNullOrdering, SqlNullOrdering::SqlNullsSortedLow as i32),
    (SqlSupportedGroupBy, 0b11),                              // unrelated, beyond select
    (SqlSupportedGrammar, 0b11),                              // minimum, core
    (SqlAnsi92SupportedLevel, 0b1),                           // entry
    (SqlOuterJoinsSupportLevel, 0b110),                       // limited, full
    (SqlSupportedSubqueries, 0b111),                          // in comparisons, EXISTS and IN
    (SqlSupportedUnions, 0b11),                               // UNION, UNION ALL
    (SqlSupportedTransactionsIsolationLevels, 0b1),           // none
    (SqlSupportedResultSetTypes, 0b10),                       // forward only
    (SqlSupportedConcurrenciesForResultSetForwardOnly, 0b10), // read only
    (SqlSupportedConcurrenciesForResultSetUnspecified, 0),
    (SqlSupportedConcurrenciesForResultSetScrollSensitive, 0),
    (SqlSupportedConcurrenciesForResultSetScrollInsensitive, 0),
    (SqlSchemasSupportedActions, 0),
    (SqlCatalogsSupportedActions, 0),
    (SqlSupportedPositionedCommands, 0),
];

const LISTS: &[(SqlInfo, &[&str])] = &[
    (SqlKeywords, &["ILIKE", "LIMIT", "OFFSET", "PPL"]),
    (SqlNumericFunctions, &["ABS", "CEILING", "EXP", "FLOOR", "LOG10", "MOD", "POWER", "ROUND", "SIGN", "SQRT"]),
    (SqlStringFunctions, &["CONCAT", "LEFT", "LENGTH", "LOCATE", "LTRIM", "REPLACE", "RIGHT", "RTRIM", "SUBSTRING"]),
    (SqlSystemFunctions, &["IFNULL"]),
    (SqlDatetimeFunctions, &["CURDATE", "DAYOFMONTH", "HOUR", "MINUTE", "MONTH", "NOW", "QUARTER", "SECOND", "YEAR"]),
];

pub fn info() -> Result<SqlInfoData> {
    let mut builder = SqlInfoDataBuilder::new();
    TEXTS.iter().for_each(|(key, text)| builder.append(*key, *text));
    SUPPORTED.iter().for_each(|key| builder.append(*key, true));
    UNSUPPORTED.iter().for_each(|key| builder.append(*key, false));
    CODES.iter().for_each(|(key, code)| builder.append(*key, *code));
    LISTS.iter().for_each(|(key, names)| builder.append(*key, *names));
    builder.append(SqlSupportsConvert, BTreeMap::<i32, Vec<i32>>::new());
    builder.append(SqlDefaultTransactionIsolation, 0_i64);
    // The limits, where 0 is none.
    let limits = SqlMaxBinaryLiteralLength as u32..=SqlMaxUsernameLength as u32;
    limits.filter(|key| *key != SqlMaxRowSizeIncludesBlobs as u32).for_each(|key| builder.append(key, 0_i64));
    builder.append(SqlMaxStatementLength, leeway_syntax::MAX_LENGTH as i64);
    builder.build()
}
