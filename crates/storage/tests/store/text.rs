use leeway_values::Type;

use crate::*;

#[tokio::test]
async fn each_line_is_a_message() {
    let text = b"[INFO] GET \"/a\"\r\n \n  at\tmain\nbad \xff\nend";
    let found = documents("app.log", text).await;
    assert_eq!(
        found[..3],
        [r#"1 {"message":"[INFO] GET \"/a\""}"#, r#"3 {"message":"  at\tmain"}"#, r#"5 {"message":"end"}"#]
    );
    assert!(found[3].contains("app.log:4 (it is not UTF-8"), "{found:?}");

    let survey = Data::new(&[("app.log", text)]);
    let survey = survey.survey(&demand(&["message"]), true).await.unwrap();
    assert_eq!(survey.indices[0].schema.profiles["message"].values.scalar_type(), Type::String);
    assert_eq!(column(&chunks(survey), "message", Form::Native).await, ["[INFO] GET \"/a\"", "  at\tmain", "end"]);
}

#[tokio::test]
async fn a_few_lines_can_be_read_alone() {
    let text: String = (0..100).map(|n| format!("line {n}\n\n")).collect();
    let data = Data::new(&[("a.log", text.as_bytes())]);
    let columns = [("message".to_owned(), Form::Native)];
    let read = data.chunks(&[]).await[0].read(&columns, Some(&[3, 99])).await.unwrap();
    assert_eq!(texts(&read.columns[0]), ["line 3", "line 99"]);
}

#[tokio::test]
async fn content_decides_where_the_name_does_not() {
    for (name, text, first) in [
        ("a.log", "starting\n{\"a\":1}\n{\"a\":2}\n", r#"2 {"a":1}"#),
        ("a.log", "{main} up\n{main} down\n", r#"1 {"message":"{main} up"}"#),
        ("a.log", "host,ms\nweb,1\n", r#"1 {"message":"host,ms"}"#),
        ("a.txt", "host,ms\nweb,1\n", r#"2 {"host":"web","ms":1}"#),
        ("a.txt", "Hello, world\nBye, now\n", r#"1 {"message":"Hello, world"}"#),
        ("syslog", "INFO\tup\nINFO\tdown\n", r#"1 {"message":"INFO\tup"}"#),
    ] {
        assert_eq!(documents(name, text.as_bytes()).await[0], first);
    }
}
