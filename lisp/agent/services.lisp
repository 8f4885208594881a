;;;; What the agent does for the model's code. These requests need no permission, and come from an
;;;; image that is not trusted: each is text, and none may name a path or change a setting.

(defun agent-serve (request sealed-p)
  (destructuring-bind (service &optional (a "") (b "") (c "") &rest more) request
    (flet ((is (name) (equal service name))
           (number (text) (parse-integer text :end (min 20 (length text)))))
      (cond ((is "input") (serve-input))
            (sealed-p (error "Saved skills can only compute while they load."))
            ((is "transcript") (serve-transcript (number a) (number b) (messages-of c)))
            ((is "search") (serve-search a (messages-of b)))
            ((is "documents") (%joined (document-lines) %newline))
            ((is "document") (serve-document a))
            ((is "agent") (sub-agent a (equal b "fork")))
            ((is "say") (serve-say a))
            ((or *messages* (not (command-p "prompt" "--eval")))
             (error "That is for the user to type. To ask a sub-agent, use (agent \"task\")."))
            ((is "run") (ask-question a))
            ((is "new") (copy-seq (new-conversation)))
            ((is "undo") (undo))
            ((is "history") (copy-seq (history)))
            ((is "forget") (%service "forget"))
            (t (error "There is no service called ~s." service))))))

(defun ask-question (question)
  (with-new-conversation (%service "run" question)))

(defun agent-command ()
  "Do what the command line says, for the commands that `main` leaves to Lisp."
  (when (setting "--new")
    (%service "trace" (new-conversation)))
  (cond ((command-p "--undo") (%service "show" (undo)))
        ((command-p "--history") (%service "show" (history)))
        ((command-p "--think") (think (setting "words")))
        (t (run-prompt)))
  nil)
