;;;; QURI's everyday part, and base 64.

(%defrecord quri:uri
  %uri-scheme
  %uri-host
  %uri-port
  %uri-path
  %uri-query
  %uri-fragment)

(defun %percent-encode (text keep-p)
  (with-output-to-string (out)
    (loop for byte across (%encode (%simple text))
          do (if (and (< (%id byte) 128) (funcall keep-p byte))
                 (write-char byte out)
                 (format out "%~2,'0x" (%id byte))))))

(defun quri:url-encode (text &key space-to-plus (encoding :utf-8))
  "Return TEXT with each character that is special in a URL written as %XX."
  (unless (eq (%encoding encoding) :utf-8)
    (%unsupported "URL encoding in anything but UTF-8"))
  (let ((encoded (%percent-encode (%check text stringp string)
                                  (lambda (char) (or (alphanumericp char) (find char "-._~"))))))
    (if space-to-plus (%replace-all "%20" "+" encoded) encoded)))

(defun quri:url-decode (text &key lenient)
  "Return TEXT with each %XX decoded, and a space for each plus."
  (flet ((byte-for (escape digits)
           (cond (digits (string (code-char (parse-integer digits :radix 16))))
                 (lenient escape)
                 (t (error "A % in ~s is not followed by two hex digits." text)))))
    (%decoded (ppcre:regex-replace-all "%([0-9a-fA-F]{2})?" (%encode (substitute #\Space #\+ text))
                                       #'byte-for :simple-calls t)
              :utf-8)))

(defun quri:url-encode-params (alist &key space-to-plus)
  "Return the query string for an association list."
  (flet ((encode (it) (quri:url-encode (princ-to-string it) :space-to-plus space-to-plus)))
    (format nil "~{~{~a~@[=~a~]~}~^&~}"
            (mapcar (lambda (entry)
                      (list (encode (car entry)) (and (cdr entry) (encode (cdr entry)))))
                    alist))))

(defun quri:url-decode-params (query &key lenient)
  "Return the association list for a QUERY string."
  (mapcar (lambda (part)
            (destructuring-bind (key &optional value) (ppcre:split "=" part :limit 2)
              (cons (quri:url-decode key :lenient lenient)
                    (and value (quri:url-decode value :lenient lenient)))))
          (%split (string query) '(#\&) t)))

(defconstant %uri-syntax
    "(?sx) ^ (?: ([A-Za-z][\\w+.-]*) : )?  (?: // ([^/?#:]*) (?: : ([^/?#]+)? )? )?
             ([^?#]+)?  (?: [?] ([^#]*) )?  (?: [#] (.*) )?")

(defun quri:uri (designator)
  "Return the URI that a string spells."
  (if (eq (%kind designator) 'quri:uri)
      designator
      (ppcre:register-groups-bind (scheme host port path query fragment)
          (%uri-syntax (%check designator stringp string))
        (unless (or (not port) (typep (%parse-fixnum port) '(mod 65536)))
          (error "The URL ~s has a bad port. Passwords and IPv6 addresses are not supported."
                 designator))
        (%make 'quri:uri (and scheme (string-downcase scheme)) host (and port (%parse-fixnum port))
               path query fragment))))

(%deffamily ({part}) (scheme host path query fragment)
  (defun quri:uri-{part} (uri) "Return the {part} of URI." (%uri-{part} (quri:uri uri))))

(defun quri:uri-port (uri)
  "Return the port of URI, or the usual one for its scheme."
  (or (%uri-port (quri:uri uri))
      (second (assoc (quri:uri-scheme uri) '(("http" 80) ("https" 443)) :test #'equal))))

(defun quri:uri-query-params (uri)
  "Return the query of URI as an association list."
  (quri:url-decode-params (or (quri:uri-query uri) "")))

(defun quri:make-uri (&key (defaults "") (scheme (quri:uri-scheme defaults))
                        (host (quri:uri-host defaults)) (port (%uri-port (quri:uri defaults)))
                        (path (quri:uri-path defaults)) (query (quri:uri-query defaults))
                        (fragment (quri:uri-fragment defaults)))
  "Return a URI with the given parts. QUERY may be an association list."
  (%make 'quri:uri scheme host port path (if (consp query) (quri:url-encode-params query) query)
         fragment))

(defun quri:render-uri (uri &optional stream)
  "Return URI as a string, or print it on STREAM."
  (let* ((uri (quri:uri uri))
         (text (format nil "~@[~a:~]~@[//~a~]~@[:~d~]~@[~a~]~@[?~a~]~@[#~a~]"
                       (%uri-scheme uri) (%uri-host uri) (%uri-port uri) (%uri-path uri)
                       (%uri-query uri) (%uri-fragment uri))))
    (if stream (write-string text stream) text)))

(defun quri:merge-uris (reference base)
  "Return the URI that REFERENCE means on the page at BASE, as RFC 3986 has it."
  (let* ((own (quri:uri reference))
         (path (%uri-path own))
         (place (if (or (%uri-scheme own) (%uri-host own)) own (quri:uri base))))
    (quri:make-uri :defaults place
                   :scheme (or (%uri-scheme own) (quri:uri-scheme base))
                   :path (cond ((not path) (%uri-path place))
                               ((or (eq place own) (%starts-with-p "/" path)) (%without-dots path))
                               (t (%without-dots
                                   (%join (%folder-of (or (%uri-path place) "/")) path))))
                   :query (or (%uri-query own) (and (not path) (%uri-query place)))
                   :fragment (%uri-fragment own))))

(defun %without-dots (path)
  (let ((kept nil))
    (loop for (segment . more) on (%split path "/")
          for dots-p = (member segment '("." "..") :test #'equal)
          do (when (and (equal segment "..") (not (equal kept '(""))))
               (pop kept))
             (cond ((not dots-p) (push segment kept))
                   ((not more) (push "" kept))))
    (format nil "~{~a~^/~}" (reverse kept))))

;;; Base 64

(defconstant %base-64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")

(defun base64:usb8-array-to-base64-string (octets)
  "Return OCTETS in base 64."
  (%base-64-text (%bytes octets)))

(defun base64:base64-string-to-usb8-array (string)
  "Return the octets that STRING holds in base 64."
  (loop with bits = 0 and count = 0
        for char across (remove-if (lambda (char) (or (eq char #\=) (%blank-p char))) string)
        for digit = (or (position char %base-64) (error "~s is not base 64." char))
        do (setq bits (+ (ash (ldb (byte count 0) bits) 6) digit))
        when (>= (incf count 6) 8) collect (ldb (byte 8 (decf count 8)) bits) into octets
        finally (return (coerce octets 'vector))))

(defun base64:string-to-base64-string (string)
  "Return STRING, whose characters must each fit an octet, in base 64."
  (base64:usb8-array-to-base64-string (sb-ext:string-to-octets string :external-format :latin-1)))

(defun base64:base64-string-to-string (string)
  "Return the octets that STRING holds in base 64, as characters."
  (map 'string #'code-char (base64:base64-string-to-usb8-array string)))
