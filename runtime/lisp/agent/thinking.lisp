;;;; Claude binds its thinking to all that came before it, and refuses a request in which that has
;;;; changed. So a reply with such thinking is stored with a hash of its request, in the field
;;;; "prefix". Where a view no longer has that hash, for whatever reason, the thinking is left out
;;;; beforehand. So is all earlier thinking, since a gap is refused too.

(defconstant +thinking-fields+ '("reasoning" "reasoning_content" "reasoning_details"))

(defun without-thinking (message)
  (apply #'without message +thinking-fields+))

(defun bound-thinking-p (message)
  (loop for thought in (list-field message "reasoning_details")
        thereis (if (field thought "format")
                    (%starts-with-p "anthropic" (text-field thought "format"))
                    (field thought "signature"))))

(defun plain-json (message)
  "Return what a server reads as the text of MESSAGE, in which a picture is only a mark."
  (%json (vector (field message "role") (content-text message) (length (media message))
                 (field message "tool_calls") (field message "tool_call_id"))
         nil))

(defun message-tokens (message)
  "A signature is long, but is not read as text. Nor is a picture."
  (+ (text-tokens (plain-json message))
     (if (field message "tool_call_id") 12 6)
     (max (text-tokens (text-field message "reasoning"))
          (text-tokens (text-field message "reasoning_content"))
          (loop for thought in (list-field message "reasoning_details")
                sum (text-tokens (text-field thought "text"))))))

(defun first-hash (tools)
  "A concession that drops thinking breaks the chain, even if nothing else has changed."
  (+ (%hash tools) (if (conceded-p :strict) 1 0) (if (conceded-p :plain) 2 0)))

(defun bind-thinking (view message)
  "Note that MESSAGE has just been added to VIEW."
  (when (bound-thinking-p message)
    ;; Each of the thinkers is the cons that holds a message in the view, with its stored form.
    (push (cons (view-messages view) message) (view-thinkers view))
    (unless (eql (field message "prefix") (view-hash view))
      (loop for (place) in (shiftf (view-thinkers view) nil)
            do (setf (car place) (without-thinking (car place))))))
  (setf (view-hash view) (%mix (view-hash view) (%hash (plain-json message)))))

(defun marked (message view)
  "Return MESSAGE, which is the reply to VIEW, as it is to be stored."
  (if (bound-thinking-p message) (with-field message "prefix" (view-hash view)) message))

(defun marked-list (view)
  "Like VIEW-LIST, but the messages keep their marks."
  (reverse (maplist (lambda (place) (or (cdr (assoc place (view-thinkers view))) (car place)))
                    (view-messages view))))
