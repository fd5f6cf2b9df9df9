#pragma once

#include "sql/token_reader.h"

namespace silt::sql {

ExprPtr ParseExpr(TokenReader& in);
WrittenExpr ParseWrittenExpr(TokenReader& in);
// An expression without comparisons, AND, OR or NOT at its top.
ExprPtr ParseValueExpr(TokenReader& in);
// A literal, a name, a call or something in parentheses.
ExprPtr ParsePrimaryExpr(TokenReader& in);

std::vector<ExprPtr> ParseExprList(TokenReader& in);
std::vector<SortItem> ParseSortItems(TokenReader& in);

// A node whose depth is counted and within the limit.
ExprPtr MakeNode(TokenReader& in, Expr node);
ExprPtr MakeCall(TokenReader& in, std::string function, std::vector<ExprPtr> args,
                 SourcePosition position);

}  // namespace silt::sql
