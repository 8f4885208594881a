;;;; What the agent does for the model's code. These requests need no permission, and come from an
;;;; image that is not trusted: each is text, and none may name a path or change a setting.

(defun %agent-serve (door &optional (service "") (a "") (b "") (c "") &rest more)
  (flet ((is (name) (%same-items-p service name)))
    (cond ((is "input") (%serve-input))
          (%*sealed* (error "Saved skills can only compute while they load."))
          ((is "transcript")
           (%serve-transcript (%small-integer a) (%small-integer b) (%messages-of c)))
          ((is "search") (%serve-search a (%messages-of b)))
          ((is "documents") (%joined (%document-lines) %newline))
          ((is "document") (%serve-document a))
          ((is "agent") (%sub-agent a (equal b "fork")))
          ((is "say") (%serve-say a))
          ((is "run") (%check-idle) (%turn a))
          ((is "forget") (%check-idle) (%serve-forget))
          ((is "seconds") (%digits (ceiling %*timeout*)))
          ((is "folder") (%serve-folder a))
          (t (error "There is no service called ~s." service)))))

(defun %serve-input ()
  (when (and (not %*input*) (eq %*mode* :eval))
    (let ((time-left (%time-left %for-ever)))
      (%protect (setq %*input* (%symbol (%piped-text))) (%time-left time-left))))
  (if %*input* (%name %*input*) ""))

(defun %check-idle ()
  (when (or %*messages* (not (%memq %*mode* '(:prompt :eval))))
    (error "That is for the user to type. To ask a sub-agent, use (agent ~s)." "task")))

(defun %serve-forget ()
  (prog1 (%forget)
    (%model "%FORGET-RECORDS" "")
    (setq %*skills-text* "")))

(defun %serve-folder (which)
  (unless (%one-of-p "files" %*allowed*)
    (error "not allowed: the user must pass --allow files"))
  (%as-folder (if (equal which "home")
                  (%setting "HOME" "/")
                  (or (%os-or-nil "files" "link" "/proc/self/cwd") (%setting "PWD" "/")))))

(defun %serve-document (name)
  (%read-text (cdr (or (assoc name (%documents) :test #'string-equal)
                       (error "There is no skill called ~s. There are: ~:a." name
                              (mapcar #'car (%documents)))))))

(defun %serve-say (text)
  (when (eq %*mode* :question)
    (error "SAY is for --think. Here, put what you have to say in your answer."))
  (let ((line (substitute-if #\Space (lambda (char) (%memq (%id char) '(10 13 8232 8233))) text)))
    (when (consp (%door %for-ever (list "agent" "stdout" (%join (%visible line) %newline))))
      (setq %*unheard* t)
      (error "Nobody is listening any more."))
    ""))

;;; The transcript

(defun %messages-of (branch)
  (cond ((> (%size branch) 0) (%list-to-object nil (%recall (%existing-branch branch))))
        (%*main-messages*)
        (t (%list-to-object nil (%recall %*memory*)))))

(defun %small-integer (text)
  (parse-integer (%clip text 20)))

(defun %serve-transcript (start end messages)
  (unless (< -1 start (%size messages))
    (error "There is no message ~d: there are ~d, numbered from 0." start (%size messages)))
  (let ((end (max start (min (1+ end) (%size messages)))))
    (%join "[" (%joined (map 'list '%name-of (subseq messages start end)) ",") "]")))

(defun %name-of (symbol)
  (%name symbol))

(defun %serve-search (text messages)
  (let* ((quoted (%case (%json-text text) nil))
         (wanted (%slice quoted 1 (- (%size quoted) 1)))
         (%*messages* messages)
         (hits (loop for i below (%size messages)
                     when (%search wanted (%case (%message-text i) nil) 0) collect i)))
    (%json-text (map 'vector (lambda (i) (%excerpt i text))
                     (if (nthcdr 50 hits) (append (subseq hits 0 25) (last hits 25)) hits)))))

(defun %excerpt (i wanted)
  (let* ((message (%parsed-message i))
         (text (%joined (cons (%content-text message)
                              (map 'list #'%call-form (%field message "tool_calls")))
                        " "))
         (start (min (%size text)
                     (max 0 (- (or (%search (%case wanted nil) (%case text nil) 0) 0) 80)))))
    (list i (%field message "role") (%one-line (%from text start) 240))))
